"""Classification as a decision process, and the memory of what happened in it.

A state is a row number, so neither holds any features.
"""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints


class Transitions(NamedTuple):
    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints
    # False at an episode's last step, after which nothing more is earned.
    continues: Bools


class Environment:
    """Episodes that show every row once, shuffled. A wrong class costs the true one's penalty.

    No action changes which row comes next, so the agent may take many steps in one call.
    """

    def __init__(self, labels: Ints, penalties: Floats, rng: np.random.Generator) -> None:
        self.labels, self.penalties, self.rng = labels, penalties, rng
        self.queue: Ints = np.empty(0, dtype=np.intp)
        self.steps_taken = 0

    def observe(self, count: int) -> Ints:
        """The next states."""
        if (n_needed := count - len(self.queue)) > 0:
            rows = len(self.labels)
            episodes = [self.rng.permutation(rows) for _ in range(0, n_needed, rows)]
            self.queue = np.concatenate([self.queue, *episodes])
        return self.queue[:count]

    def step(self, actions: Ints) -> Transitions:
        count = len(actions)
        visited = self.observe(count + 1)
        truth = self.labels[visited[:-1]]
        rewards = np.where(actions == truth, 0, -self.penalties[truth])
        continues = (self.steps_taken + np.arange(1, count + 1)) % len(self.labels) != 0
        self.queue = self.queue[count:]
        self.steps_taken += count
        return Transitions(visited[:-1], actions, rewards, visited[1:], continues)


class Replay:
    """The replay buffer: the latest transitions, in a ring."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0
        self.ring = Transitions(
            states=np.empty(capacity, np.intp),
            actions=np.empty(capacity, np.intp),
            rewards=np.empty(capacity, np.float32),
            next_states=np.empty(capacity, np.intp),
            continues=np.empty(capacity, np.bool_),
        )

    def add(self, transitions: Transitions) -> None:
        count = len(transitions.states)
        indices = np.arange(self.added, self.added + count)[-self.capacity :] % self.capacity
        for stored, new in zip(self.ring, transitions, strict=True):
            stored[indices] = new[-self.capacity :]
        self.added += count

    def sample(self, batches: int, size: int, rng: np.random.Generator) -> Transitions:
        """Draws transitions uniformly, with replacement. Each field is batches × size."""
        indices = rng.integers(min(self.added, self.capacity), size=(batches, size))
        return Transitions._make(stored[indices] for stored in self.ring)
