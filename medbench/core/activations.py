"""Hidden-node activations. Each overwrites its argument, to save a pass through memory."""

from typing import Literal

import numpy as np

from medbench.core.arrays import Floats

Activation = Literal["sigmoid", "tanh", "relu", "sine", "hardlim", "radbas", "tribas"]


def activate(Z: Floats, activation: Activation) -> Floats:
    match activation:
        case "sigmoid":
            # Through tanh, which cannot overflow.
            Z *= 0.5
            np.tanh(Z, out=Z)
            Z *= 0.5
            Z += 0.5
        case "tanh":
            np.tanh(Z, out=Z)
        case "relu":
            np.maximum(Z, 0, out=Z)
        case "sine":
            np.sin(Z, out=Z)
        case "hardlim":
            np.greater_equal(Z, 0, out=Z)
        case "radbas":
            np.exp(np.negative(np.square(Z, out=Z), out=Z), out=Z)
        case "tribas":
            np.maximum(np.subtract(1, np.abs(Z, out=Z), out=Z), 0, out=Z)
    return Z
