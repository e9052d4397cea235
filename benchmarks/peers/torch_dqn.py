"""NL-DQN in PyTorch, with medbench's defaults and its random draws in the same order."""

from copy import deepcopy
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from benchmarks.peers.timing import Timed, timed

HIDDEN, BATCH, STEPS, ROUND, TARGET_EVERY, DISCOUNT, N = 128, 64, 8, 10, 100, 0.95, 0.5


class Dueling(nn.Module):
    def __init__(self, inputs: int, actions: int, rng: np.random.Generator) -> None:
        super().__init__()
        layers = [nn.Linear(*ends) for ends in pairwise([inputs, HIDDEN, HIDDEN, actions + 1])]
        gains = [(6**0.5 * np.clip(4 / inputs, 0.1, 1), 1), (6**0.5, 1), (0.1, 0.1)]
        for layer, (for_weights, for_biases) in zip(layers, gains, strict=True):
            shape = (layer.in_features + 1, layer.out_features)
            drawn = torch.tensor(rng.uniform(-1, 1, shape) / layer.in_features**0.5)
            layer.weight.data.copy_(for_weights * drawn[:-1].T)
            layer.bias.data.copy_(for_biases * drawn[-1])
        self.body = nn.Sequential(layers[0], nn.ReLU(True), layers[1], nn.ReLU(True), layers[2])

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        head = self.body(X)
        return head[:, -1:] + head[:, :-1] - head[:, :-1].mean(1, keepdim=True)


def nloss(t: torch.Tensor) -> torch.Tensor:
    size = t.abs()
    inner = size.clamp(max=1)
    return (inner * inner / 2 + N * torch.log1p((size - inner) / N)).mean()


def train(X: torch.Tensor, y: np.ndarray, updates: int) -> Dueling:
    rng, classes, rounds = np.random.default_rng(0), int(y.max()) + 1, updates // ROUND
    online = Dueling(X.shape[1], classes, rng)
    target = deepcopy(online)
    optimizer = torch.optim.Adam(online.parameters(), fused=True)
    # The whole history fits in the replay buffer.
    visits, actions = np.empty(0, int), np.empty(updates * STEPS, int)
    schedule = zip(np.linspace(1, 0.1, rounds), np.linspace(5e-4, 1e-7, rounds), strict=True)
    for turn, (epsilon, rate) in enumerate(schedule):
        start, end = turn * ROUND * STEPS, (turn + 1) * ROUND * STEPS
        while len(visits) < end:
            visits = np.append(visits, rng.permutation(len(y)))
        with torch.no_grad():
            greedy = online(X[visits[start:end]]).argmax(1).numpy()
        guesses = rng.integers(classes, size=end - start)
        actions[start:end] = np.where(rng.random(end - start) >= epsilon, greedy, guesses)
        if len(visits) == end:
            visits = np.append(visits, rng.permutation(len(y)))
        drawn = rng.integers(end, size=(ROUND, BATCH))
        rewards = -torch.tensor(actions[drawn] != y[visits[drawn]]).float()
        discounts = DISCOUNT * torch.tensor((drawn + 1) % len(y) != 0)
        states, following = X[torch.tensor(visits[drawn])], X[torch.tensor(visits[drawn + 1])]
        taken = torch.tensor(actions[drawn])[..., None]
        optimizer.param_groups[0]["lr"] = float(rate)
        for k in range(ROUND):
            with torch.no_grad():
                best = online(following[k]).argmax(1, keepdim=True)
                goals = rewards[k] + discounts[k] * target(following[k]).gather(1, best)[:, 0]
            optimizer.zero_grad()
            nloss(online(states[k]).gather(1, taken[k])[:, 0] - goals).backward()
            optimizer.step()
        if (turn + 1) * ROUND % TARGET_EVERY == 0:
            target.load_state_dict(online.state_dict())
    return online


def scores(X: np.ndarray, y: np.ndarray, new: np.ndarray, updates: int) -> Timed:
    torch.set_num_threads(1)

    def work() -> np.ndarray:
        centre, spread = X.mean(axis=0), np.sqrt(X.var(axis=0).mean())
        rows, new_rows = (torch.tensor((part - centre) / spread).float() for part in (X, new))
        return train(rows, y, updates)(new_rows).softmax(1).detach().numpy()

    return timed(work)
