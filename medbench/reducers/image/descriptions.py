"""Runs a network on images, each of them once: descriptions are kept on disk, by content."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from medbench.core.arrays import Floats
from medbench.core.digests import digest
from medbench.core.downloads import cache_folder
from medbench.core.errors import FitError
from medbench.core.files import write_atomically
from medbench.core.originals import Original
from medbench.reducers.image.dinov2 import Singles
from medbench.reducers.image.weights import Weights
from medbench.reducers.image.window import Window, on_screen

_CODE = ("dinov2.py", "resize.py", "window.py")


def descriptions(
    images: Sequence[Original], weights: Weights, size: int, window: Window | None, threads: int
) -> Floats:
    """A row for each image. Each is stored as it is done, so an interrupted run loses none."""
    code = (Path(__file__).with_name(name).read_text("utf-8") for name in _CODE)
    folder = cache_folder() / "embeddings" / digest(weights.checksum, size, window, *code)
    distinct = {image.checksum: image for image in images}
    found = {key: _stored(folder / key) for key in distinct}
    if new := [image for key, image in distinct.items() if found[key] is None]:
        from huggingface_hub.utils.tqdm import tqdm

        bar = tqdm(total=len(new), desc="Embedding", unit="image", leave=False, disable=None)
        with bar, closing(_computed(new, weights, size, window, threads)) as computed:
            for image, description in zip(new, computed, strict=True):
                found[image.checksum] = description
                # A cache that cannot be written only costs time.
                with suppress(OSError):
                    write_atomically(folder / image.checksum, _with_checksum(description))
                bar.update()
    return np.array([found[image.checksum] for image in images], dtype=np.float64)


def _with_checksum(description: Singles) -> bytes:
    return digest(description).encode() + description.tobytes()


def _stored(path: Path) -> Singles | None:
    with suppress(OSError, ValueError):
        content = path.read_bytes()
        description = np.frombuffer(content, np.float32, offset=len(digest()))
        if _with_checksum(description) == content:
            return description
    return None


def _computed(
    images: list[Original], weights: Weights, size: int, window: Window | None, threads: int
) -> Generator[Singles, None, None]:
    """Threads share one copy of the weights. Files are read on this one, so one is open at once."""
    # Each product has one thread, so that the rounding is the same for any number of cores.
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        network, waiting = weights.network(size), deque[Future[Singles]]()
        for image in images:
            if (picture := image.read()).checksum() != image.checksum:
                raise FitError("An image's file changed while it was in use. Run this again.")
            waiting.append(pool.submit(network.describe, on_screen(picture, size, window)))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
