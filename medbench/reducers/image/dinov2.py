"""The forward pass of DINOv2 (Oquab et al. 2024), a vision transformer, in single precision.

    x = [class token, patches·W + b] + positions
    x += γ₁·attention(norm(x));  x += γ₂·W₂·gelu(W₁·norm(x))      in each block
    description = norm(x) of the class token, and the mean of norm(x) over the patches

All that is linear is folded into the weights beforehand: each norm's scale and shift, the biases,
γ, and the removal of a token's mean. A block is then six products and a few passes in place.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medbench.core.arrays import Floats
from medbench.reducers.image.resize import grid_interpolation

Singles = NDArray[np.float32]

# gelu(x) = x·Φ(x) ≈ x/2·(1 + tanh(x·(a + b·s + c·s²))), with s = min(x², 36). These minimise the
# largest error, which is 0.00003. The usual form, without c, errs twenty times as much.
_A, _B, _C, _MAX_SQUARE = 0.7975079, 0.0370056, -0.0003515, 36


class Architecture(NamedTuple):
    width: int
    depth: int
    heads: int
    patch: int
    epsilon: float
    # Of red, green and blue in the images that it was trained on.
    mean: tuple[float, ...]
    deviation: tuple[float, ...]


class _Block(NamedTuple):
    """Each matrix is outputs × inputs. A last column of biases meets a row of ones."""

    attend: Singles
    merge: Singles
    expand: Singles
    contract: Singles


class DINOv2:
    """The network for images of size × size pixels. `tensor` gives a weight by its name."""

    def __init__(self, shape: Architecture, tensor: Callable[[str], Any], size: int) -> None:
        self.shape, self.side, self._tensor = shape, size // shape.patch, tensor
        if shape.width % shape.heads:
            raise ValueError(f"{shape.heads} heads cannot share {shape.width} features")
        patches = self._linear("embeddings.patch_embeddings.projection")
        deviation = np.repeat(shape.deviation, shape.patch**2)
        mean = np.repeat(shape.mean, shape.patch**2)
        patches = _after_affine(patches, 1 / (255 * deviation), -mean / deviation)
        self.patches, self.start = _centred(patches), _centred(self._positions())
        self.blocks = [self._block(f"encoder.layer.{index}") for index in range(shape.depth)]
        self.scale, self.shift = self._read("layernorm.weight"), self._read("layernorm.bias")
        del self._tensor

    def _read(self, name: str) -> Floats:
        return np.asarray(self._tensor(name), dtype=np.float64)

    def _linear(self, name: str) -> Floats:
        weight = self._read(f"{name}.weight")
        return np.column_stack([weight.reshape(len(weight), -1), self._read(f"{name}.bias")])

    def _positions(self) -> Floats:
        """What is added to each token, as features × tokens, on this size's grid of patches."""
        positions = self._read("embeddings.position_embeddings")[0]
        side = round(np.sqrt(len(positions) - 1))
        stretch = grid_interpolation(side, self.side)
        grid = stretch @ positions[1:].T.reshape(-1, side, side) @ stretch.T
        first = positions[0] + self._read("embeddings.cls_token").ravel()
        return np.column_stack([first, grid.reshape(len(grid), -1)])

    def _block(self, name: str) -> _Block:
        def after_norm(matrix: Floats, norm: str) -> Singles:
            scale, shift = (self._read(f"{name}.{norm}.{x}") for x in ("weight", "bias"))
            return _after_affine(matrix, scale, shift).astype(np.float32)

        def scaled(matrix: Floats, layer: str) -> Singles:
            return _centred(self._read(f"{name}.{layer}.lambda1")[:, None] * matrix)

        query, key, value = (
            self._linear(f"{name}.attention.attention.{x}") for x in ("query", "key", "value")
        )
        query /= np.sqrt(self.shape.width // self.shape.heads)
        contract = self._linear(f"{name}.mlp.fc2")
        contract[:, :-1] /= 2  # The half in gelu.
        return _Block(
            attend=after_norm(np.vstack([query, key, value]), "norm1"),
            merge=scaled(self._linear(f"{name}.attention.output.dense"), "layer_scale1"),
            expand=after_norm(self._linear(f"{name}.mlp.fc1"), "norm2"),
            contract=scaled(contract, "layer_scale2"),
        )

    def describe(self, image: Singles) -> Singles:
        """The 2 × width numbers for one image: 3 channels × size × size, from 0 to 255.

        Images go one at a time, so that no image's rounding depends on its neighbours.
        """
        side, patch, heads = self.side, self.shape.patch, self.shape.heads
        width, count = self.start.shape
        pixels = image.reshape(3, side, patch, side, patch).transpose(0, 2, 4, 1, 3)
        x = self.start.copy()
        x[:, 1:] += self.patches[:, :-1] @ pixels.reshape(-1, side**2) + self.patches[:, -1:]
        # Every array is features × tokens, so that each head's rows lie together.
        inputs = np.ones((width + 1, count), np.float32)
        hidden = np.ones((len(self.blocks[0].expand) + 1, count), np.float32)
        projected = np.empty((3 * width, count), np.float32)
        change, weights = np.empty_like(x), np.empty((count, count), np.float32)
        by_head = (*projected.reshape(3, heads, -1, count), inputs[:-1].reshape(heads, -1, count))
        for block in self.blocks:
            self._normalise(x, inputs[:-1])
            np.matmul(block.attend, inputs, out=projected)
            for query, key, value, out in zip(*by_head, strict=True):
                np.matmul(key.T, query, out=weights)
                weights -= weights.max(axis=0)
                np.exp(weights, out=weights)
                np.matmul(value, weights, out=out)
                out /= inputs[-1] @ weights
            x += np.matmul(block.merge, inputs, out=change)
            self._normalise(x, inputs[:-1])
            _twice_gelu(np.matmul(block.expand, inputs, out=hidden[:-1]))
            x += np.matmul(block.contract, hidden, out=change)
        self._normalise(x, x)
        pooled = np.array([x[:, 0], x[:, 1:].mean(axis=1)]) * self.scale + self.shift
        description: Singles = pooled.astype(np.float32).ravel()
        return description

    def _normalise(self, x: Singles, out: Singles) -> None:
        """Brings each token to unit variance. Its mean is already 0."""
        variance = np.einsum("ij,ij->j", x, x) / len(x)
        np.multiply(x, 1 / np.sqrt(variance + self.shape.epsilon), out=out)


def _after_affine(matrix: Floats, scale: Floats, shift: Floats) -> Floats:
    """The matrix that gives on x what this one gives on scale·x + shift."""
    weight, bias = matrix[:, :-1], matrix[:, -1]
    return np.column_stack([weight * scale, bias + weight @ shift])


def _centred(matrix: Floats) -> Singles:
    """Only norms read x, and they remove its mean; so nothing that is added to x needs one."""
    return np.ascontiguousarray(matrix - matrix.mean(axis=0), dtype=np.float32)


def _twice_gelu(values: Singles) -> None:
    # A few rows at a time stay in the processor's cache through all these passes.
    for start in range(0, len(values), 128):
        x = values[start : start + 128]
        square = np.square(x)
        gate = np.minimum(square, _MAX_SQUARE, out=square) * _C
        gate += _B
        gate *= square
        gate += _A
        gate *= x
        np.tanh(gate, out=gate)
        gate += 1
        x *= gate
