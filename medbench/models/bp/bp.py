"""The `bp` model: its start, its epochs, and the shortcut for wide data."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Literal

import numpy as np

from medbench.core.activations import activate
from medbench.core.arrays import Floats
from medbench.core.classifier import Classifier
from medbench.core.draws import uniform_draws
from medbench.core.linalg import RowSpan
from medbench.core.memory import check_memory
from medbench.core.method import Needs
from medbench.core.options import BelowOne, Count, NonNegative, OnlyIf, Positive, Unless
from medbench.core.samples import Samples
from medbench.core.splitting import holdout
from medbench.core.state import fitted
from medbench.models.bp.network import Network
from medbench.models.bp.optimizers import descend, levenberg_marquardt

# The sigmoid responds between about −4 and 4.
_ACTIVE_RANGE = 4.0


@dataclass(kw_only=True, eq=False)
class BP(Classifier, tag="bp"):
    """Backpropagation: one sigmoid hidden layer, linear outputs, full-batch squared error."""

    hidden: Annotated[Count, "Hidden nodes."] = 10
    epochs: Annotated[Count, "Passes over the training rows."] = 300
    optimizer: Annotated[
        Literal["adaptive", "momentum", "lm"],
        "Momentum with an adaptive or a fixed rate, or Levenberg-Marquardt.",
    ] = "adaptive"
    rate: Annotated[
        Positive, Unless("optimizer", "lm"), "The learning rate, or its first value."
    ] = 0.01
    momentum: Annotated[
        BelowOne, Unless("optimizer", "lm"), "The share of the last step that is kept."
    ] = 0.9
    decay: Annotated[NonNegative, "Penalty on the squared weights."] = 0.0
    validation: Annotated[
        BelowOne, "Share of the training rows held out for early stopping; 0 turns it off."
    ] = 0.0
    patience: Annotated[
        Count, OnlyIf("validation"), "Epochs without a better validation error before stopping."
    ] = 25
    row_span: Annotated[
        bool, "On wide data, train in the span of the rows: the same fit, far sooner."
    ] = True

    needs = Needs(scale="symmetric", weights=True)
    fits_least_squares = True

    W_: Annotated[Floats, "nodes × features"] = fitted()
    b_: Annotated[Floats, "nodes"] = fitted()
    V_: Annotated[Floats, "classes × nodes and bias"] = fitted()

    def _fit(self, data: Samples) -> None:
        held = self.hidden * (3 * len(data) + 6 * data.X.shape[1])
        check_memory(held, f"A layer of {self.hidden:,} nodes", "Lower `hidden`.")
        rng = np.random.default_rng(self.seed)
        W, b = self._nguyen_widrow(data.X.shape[1], rng)
        V = rng.uniform(-0.5, 0.5, (data.n_classes, self.hidden + 1))
        if not self.row_span or data.X.shape[1] <= len(data):
            self.W_, self.b_, self.V_ = self._train(data, W, b, V, rng)
            return
        # Gradients lie in the span of the rows. The rest of each node's weights can only
        # decay, so it trains as one number, its length, on an input that is always 0.
        span = RowSpan(data.X)
        inside = span.project(W)
        outside = np.sqrt(np.maximum(np.vecdot(W, W) - np.vecdot(inside, inside), 1e-30))
        narrow = replace(data, X=np.column_stack([span.coordinates, np.zeros(len(data))]))
        trained, self.b_, self.V_ = self._train(
            narrow, np.column_stack([inside, outside]), b, V, rng
        )
        self._training_scores = self._forward(trained, narrow.X)
        kept = trained[:, -1:] / outside[:, None]
        W *= kept
        W += span.lift(trained[:, :-1] - kept * inside)
        self.W_ = W

    def _nguyen_widrow(self, inputs: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The Nguyen-Widrow start: random directions of one length, with biases spread out."""
        length = _ACTIVE_RANGE * 0.7 * self.hidden ** (1 / inputs)
        W = uniform_draws(rng, self.hidden, inputs).astype(np.float64)
        W *= length / np.sqrt(np.vecdot(W, W))[:, None]
        spread = np.linspace(-1, 1, self.hidden) if self.hidden > 1 else np.zeros(1)
        return W, length * spread * np.sign(W[:, 0])

    def _train(
        self, data: Samples, W: Floats, b: Floats, V: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Floats]:
        theta = np.concatenate([np.column_stack([W, b]).ravel(), V.ravel()])
        judge = None
        if self.validation:
            fold = holdout(data.y, data.groups, self.validation, rng)
            held, data = data.take(fold.test), data.take(fold.train)
            judge = Network(held.X, held.targets(), held.weights, self.hidden, decay=0)
        network = Network(data.X, data.targets(), data.weights, self.hidden, self.decay)
        if self.optimizer == "lm":
            epochs = levenberg_marquardt(network, theta)
        else:
            adaptive = self.optimizer == "adaptive"
            epochs = descend(network, theta, self.rate, self.momentum, adaptive=adaptive)
        errors, best, least, best_epoch = [], theta, np.inf, 0
        with np.errstate(over="ignore", invalid="ignore"):
            for epoch, error in enumerate(islice(epochs, self.epochs)):
                errors.append(error)
                if judge is None:
                    continue
                if (held_error := judge.error_at(theta)) < least:
                    best, least, best_epoch = theta.copy(), held_error, epoch
                elif epoch - best_epoch >= self.patience:
                    break
        self.errors_ = np.array(errors)
        first, second = network.layers(best)
        return first[:, :-1].copy(), first[:, -1].copy(), second.copy()

    def _scores(self, X: Floats) -> Floats:
        return self._forward(self.W_, X)

    def _forward(self, W: Floats, X: Floats) -> Floats:
        H = activate((W @ X.T).T + self.b_, "sigmoid")
        return H @ self.V_[:, :-1].T + self.V_[:, -1]

    def size(self) -> int:
        return self.hidden

    def curve(self) -> Floats:
        return self.errors_
