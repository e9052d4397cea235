"""Keeps other people's code from writing over the progress bar."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO

_MAX_HEARD_BYTES = 100_000


class _Muted(io.TextIOBase):
    """A stream that is silent for a time, and then works for any log handler that kept it."""

    def __init__(self, stream: TextIO, sink: int) -> None:
        self.stream, self.sink, self.muted = stream, sink, True

    def write(self, text: str) -> int:
        if not self.muted:
            return self.stream.write(text)
        os.write(self.sink, text.encode(errors="replace"))
        return len(text)


@contextmanager
def quiet(heard: list[str] | None = None) -> Iterator[None]:
    """Hides what Python, compiled code and loggers print. Its first lines are added to `heard`."""
    with Path(os.devnull).open("wb") if heard is None else TemporaryFile() as sink:
        with ExitStack() as stack:
            for stream, redirect, descriptor in (
                (sys.stdout, redirect_stdout, 1),
                (sys.stderr, redirect_stderr, 2),
            ):
                # A program without a console has no streams to mute.
                with suppress(OSError, AttributeError, ValueError):
                    stream.flush()
                    stack.callback(os.close, original := os.dup(descriptor))
                    stack.callback(os.dup2, original, descriptor)
                    os.dup2(sink.fileno(), descriptor)
                stack.callback(setattr, muted := _Muted(stream, sink.fileno()), "muted", False)
                stack.enter_context(redirect(muted))
            stack.callback(logging.disable, logging.root.manager.disable)
            logging.disable(logging.CRITICAL if heard is None else logging.INFO)
            yield
        if heard is not None:
            sink.seek(0)
            heard += sink.read(_MAX_HEARD_BYTES).decode(errors="replace").splitlines()
