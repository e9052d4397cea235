"""Keeps other people's code from writing over the progress bar."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import TextIO


class _Muted(io.TextIOBase):
    """A stream that is silent for a time, and then works for any log handler that kept it."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.muted = stream, True

    def write(self, text: str) -> int:
        return len(text) if self.muted else self.stream.write(text)


@contextmanager
def quiet() -> Iterator[None]:
    """Drops what Python, compiled code and loggers print. Warnings can still be recorded."""
    with ExitStack() as stack:
        for stream, redirect, descriptor in (
            (sys.stdout, redirect_stdout, 1),
            (sys.stderr, redirect_stderr, 2),
        ):
            # A program without a console has no streams to mute.
            with suppress(OSError, AttributeError, ValueError):
                stream.flush()
                stack.enter_context(_discarding(descriptor))
            stack.callback(setattr, muted := _Muted(stream), "muted", False)
            stack.enter_context(redirect(muted))
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        yield


@contextmanager
def _discarding(descriptor: int) -> Iterator[None]:
    saved, null = os.dup(descriptor), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, descriptor)
    os.close(null)
    try:
        yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)
