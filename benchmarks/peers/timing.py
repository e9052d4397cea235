"""The one stopwatch, for both sides. As a program, it answers `harness.ask_peer`."""

import os
import pickle
import sys
from collections.abc import Callable
from importlib import import_module
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

_ENOUGH_SECONDS = 2.0


class Timed(NamedTuple):
    seconds: float
    answer: Any


def timed(work: Callable[[], Any]) -> Timed:
    """The best of the calls that fit in two seconds; at least five, unless they take ten."""
    times: list[float] = []
    while sum(times) < _ENOUGH_SECONDS or (len(times) < 5 and sum(times) < 10):
        start = perf_counter()
        answer = work()
        times.append(perf_counter() - start)
    return Timed(min(times), answer)


def _restored(value: Any) -> Any:
    if isinstance(value, dict) and "array" in value:
        return np.frombuffer(value["array"], value["dtype"]).reshape(value["shape"]).copy()
    return value


def main() -> None:
    arguments = {key: _restored(x) for key, x in pickle.load(sys.stdin.buffer).items()}
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)  # Peers print.
        function = getattr(import_module(f"benchmarks.peers.{sys.argv[1]}"), sys.argv[2])
        seconds, answer = function(**arguments)
        pickle.dump((seconds, answer.tolist() if hasattr(answer, "tolist") else answer), reply)


if __name__ == "__main__":
    main()
