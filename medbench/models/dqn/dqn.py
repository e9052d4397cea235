"""The `dqn` and `nl_dqn` (Yuan et al.) models: their options, schedule and checkpoints."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

from medbench.core.arrays import Floats, softmax
from medbench.core.classifier import Classifier
from medbench.core.errors import FitError
from medbench.core.memory import check_memory
from medbench.core.method import Needs
from medbench.core.options import BelowOne, Count, OnlyIf, Options, Positive, Share
from medbench.core.samples import Samples
from medbench.core.splitting import count_units, holdout
from medbench.core.state import fitted
from medbench.models.dqn.agent import Agent, Environment, Replay
from medbench.models.dqn.losses import Loss
from medbench.models.dqn.network import Frame, QNetwork, initial_layers, q_values

# Updates between two turns of acting, and two changes of ε and the learning rate.
_ROUND = 10
_CHECKPOINT_EVERY = 5 * _ROUND
_MIN_STEPS = 8
_MAX_VALIDATION_ROWS = 5_000
# Beyond this, finding the span costs more than it saves.
_MAX_SPAN_ROWS = 4_000
_LARGEST_INPUT = 1e100
# Memory, in float32 values.
_COPIES_OF_WEIGHTS, _TRANSITION_CELLS = 8, 8

Double = Annotated[bool, "The online network picks the next action, and the target values it."]
Dueling = Annotated[bool, "Q = V + A − mean(A), from a state's value and the actions' advantages."]
LossOption = Annotated[Loss, "The loss of the temporal-difference error."]


@dataclass(kw_only=True, eq=False)
class DQN(Classifier, tag="dqn"):
    """Deep Q-network: an agent learns the classes from penalties for its wrong guesses.

    The state is a row, the action a class, and the next state the next row of a shuffled
    episode. The scores are the softmax of Q, which ranks rows but is not a probability.
    """

    needs = Needs(scale="unit", weights=True)

    hidden: Annotated[Count, "Units in each hidden layer."] = 128
    layers: Annotated[Count, "Hidden layers."] = 2
    double: Double = False
    dueling: Dueling = False
    loss: LossOption = "mse"
    n: Annotated[
        float,
        Ge(1e-6),
        OnlyIf("loss", "nloss"),
        "Shapes nloss: small ignores outliers, and large is Huber.",
    ] = 0.5
    reward: Annotated[
        Literal["plain", "balanced"],
        "A wrong guess costs 1, or (`balanced`) in proportion to the rarity of the row's class.",
    ] = "plain"
    discount: Annotated[BelowOne, "The weight of later rewards, γ."] = 0.95
    updates: Annotated[Count, "Gradient steps."] = 2_000
    batch: Annotated[Count, "Transitions replayed in each update."] = 64
    steps: Annotated[
        Count | Literal["auto"], "Guesses for each update; `auto` is 8, or more on tall data."
    ] = "auto"
    memory: Annotated[Count, "Transitions that the replay buffer holds."] = 100_000
    target_every: Annotated[Count, "Updates between copies to the target network."] = 100
    rate: Annotated[Positive, "Adam's first learning rate."] = 5e-4
    final_rate: Annotated[Positive, "The learning rate falls linearly to this."] = 1e-7
    final_epsilon: Annotated[Share, "The share of random guesses falls from 1 to this."] = 0.1
    validation: Annotated[
        BelowOne, "Share of the training rows that picks the checkpoint; 0 keeps the last."
    ] = 0.25
    row_span: Annotated[
        bool, "With more columns than rows, train in the span of the rows, far sooner."
    ] = True

    layers_: list[Floats] = fitted()

    def _fit(self, data: Samples) -> None:
        if max(data.X.max(), -data.X.min()) > _LARGEST_INPUT:
            raise FitError("These values are too large for the network. Use `scale: unit`.")
        rng = np.random.default_rng(self.seed)
        train, held = self._split(data, rng)
        wide = len(train) < train.X.shape[1] and len(train) <= _MAX_SPAN_ROWS
        frame = Frame(train.X, rng, in_span=self.row_span and wide)
        with np.errstate(over="ignore", invalid="ignore"):
            train = replace(train, X=frame(train.X))
            held = None if held is None else replace(held, X=frame(held.X))
            first, *rest = self._train(self._agent(train, frame, rng), train, held, rng)
        self.layers_ = [frame.absorb(first), *rest]
        if self.updates * min(self._steps(train), self.batch) < len(train):
            self.note("the agent never met some training rows; raise `updates`")

    def _split(self, data: Samples, rng: np.random.Generator) -> tuple[Samples, Samples | None]:
        if not self.validation:
            return data, None
        if count_units(data.y, data.groups) > 1:
            most = _MAX_VALIDATION_ROWS / len(data)
            fold = holdout(data.y, data.groups, min(self.validation, most), rng)
            if len(np.unique(data.y[fold.train])) == data.n_classes:
                return data.take(fold.train), data.take(fold.test)
        self.note("too few rows or groups to validate on, so the last checkpoint was kept")
        return data, None

    def _train(
        self, agent: Agent, train: Samples, held: Samples | None, rng: np.random.Generator
    ) -> list[Floats]:
        """Acts, remembers and replays, in rounds. Returns the layers of the best checkpoint."""
        steps, starts = self._steps(train), range(0, self.updates, _ROUND)
        environment = Environment(train.y, self._penalties(train), rng)
        replay = Replay(min(self.memory, steps * self.updates))
        epsilons = np.linspace(1, self.final_epsilon, len(starts)).tolist()
        rates = np.linspace(self.rate, self.final_rate, len(starts)).tolist()
        history, least = [], np.inf
        for start, epsilon, rate in zip(starts, epsilons, rates, strict=True):
            done = min(start + _ROUND, self.updates)
            states = environment.observe(steps * (done - start))
            replay.add(environment.step(agent.act(states, epsilon, rng)))
            history.append(agent.update(replay.sample(done - start, self.batch, rng), rate))
            if not np.isfinite(history[-1]).all():
                raise FitError("Training diverged. Lower `rate`.")
            if done % _CHECKPOINT_EVERY == 0 or done == self.updates:
                layers = agent.network.snapshot()
                if (regret := 0.0 if held is None else self._regret(layers, held)) <= least:
                    best, self.checkpoint_, least = layers, done, regret
        self.losses_ = np.concatenate(history)
        return best

    def _agent(self, train: Samples, frame: Frame, rng: np.random.Generator) -> Agent:
        self._check_memory(train)
        widths = [frame.width, *[self.hidden] * self.layers, train.n_classes + self.dueling]
        network = QNetwork(initial_layers(widths, rng), self.batch, "float32", dueling=self.dueling)
        # Random weights on a few columns give useful bends. On many they blur new rows, and
        # training does not wear them down.
        network.layers[0][:-1] *= 0 if frame.span else min(max(4 / frame.width, 0.1), 1)
        weights = np.ones(len(train)) if train.weights is None else train.weights
        return Agent(
            network,
            train.X,
            (weights / weights.mean()).astype(np.float32),
            discount=self.discount,
            double=self.double,
            target_every=self.target_every,
            loss=self.loss,
            n=self.n,
        )

    def _check_memory(self, train: Samples) -> None:
        steps, units = self._steps(train), self.hidden * self.layers
        ends = train.X.shape[1] + train.n_classes
        weights = self.hidden * (ends + units - self.hidden)
        rows = (self.batch + _ROUND * steps) * (ends + _TRANSITION_CELLS) + 3 * self.batch * units
        replayed = _TRANSITION_CELLS * min(self.memory, steps * self.updates)
        check_memory(
            (_COPIES_OF_WEIGHTS * weights + rows + replayed + 4 * self.updates) // 2,
            "The agent",
            "Lower `hidden`, `layers`, `batch`, `steps`, `memory` or `updates`, or add a reducer.",
        )

    def _steps(self, train: Samples) -> int:
        if self.steps != "auto":
            return self.steps
        # Enough to try each action on each row, but no more than the updates can replay.
        wanted = math.ceil(len(train) * train.n_classes / self.updates)
        return max(_MIN_STEPS, min(wanted, self.batch))

    def _penalties(self, data: Samples) -> Floats:
        """The cost of a wrong guess, for each true class.

        Balanced costs go as 1/size, and the largest is 1: nloss would take a larger one for an
        outlier, and so ignore the very class that it is meant to favour.
        """
        if self.reward == "plain":
            return np.ones(data.n_classes)
        sizes = np.bincount(data.y, data.weights, data.n_classes)
        sizes = np.where(sizes > 0, sizes, np.inf)
        penalties: Floats = sizes.min() / sizes
        return penalties

    def _regret(self, layers: list[Floats], held: Samples) -> float:
        """The greedy policy's mean penalty: it ranks as accuracy does, plain or balanced."""
        wrong = q_values(layers, held.X).argmax(axis=1) != held.y
        costs = wrong * self._penalties(held)[held.y]
        # Rounding lets equal counts tie, and then the later checkpoint wins.
        return round(float(np.average(costs, weights=held.weights)), 12)

    def _scores(self, X: Floats) -> Floats:
        return softmax(q_values(self.layers_, X))

    def size(self) -> int:
        return self.hidden * self.layers

    def chosen(self) -> Options:
        return {"checkpoint": self.checkpoint_} if self.validation else {}

    def curve(self) -> Floats:
        return self.losses_


@dataclass(kw_only=True, eq=False)
class NLDQN(DQN, tag="nl_dqn"):
    """NL-DQN: a double, dueling deep Q-network with the outlier-resistant loss nloss."""

    double: Double = True
    dueling: Dueling = True
    loss: LossOption = "nloss"
