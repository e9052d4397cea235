"""`embed` against the reference implementation of its network, from files to descriptions."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import skimage.data
from PIL import Image

from benchmarks.harness import Row, ask_peer, peer_python
from benchmarks.peers.timing import timed
from medbench.core.samples import Samples
from medbench.data.columns.images import image_features
from medbench.data.table import counted_table, objects
from medbench.reducers import Embed
from medbench.reducers.image.weights import find_weights

# Real images that come with scikit-image: grey and colour, from 102×102 to 1,411×1,411 pixels.
_MEDICAL = ("retina.jpg", "microaneurysms.png", "ihc.png", "cell.png")
_OTHERS = ("astronaut.png", "camera.png", "chelsea.png", "coins.png", "moon.png", "page.png")
_MIN_COSINE = 0.9999


def described(files: list[str], weights: Path) -> np.ndarray:
    """With an empty cache. It includes loading the weights, which the peer does beforehand."""
    with TemporaryDirectory() as empty, patch.dict(os.environ, MEDBENCH_CACHE=empty):
        found = image_features(counted_table(["image"], [objects(files)]), "image")
        data = Samples(found.X, np.zeros(len(files), int), 1, found.columns)
        return Embed(weights=weights).fit_samples(data).describe(list(found.originals))


def against_pytorch(files: list[str], what: str, batches: list[int]) -> Row:
    weights = find_weights(None).folder
    ours = timed(lambda: described(files, weights))
    python = peer_python("transformers", "torch==2.13.0", "transformers==5.27.1", "pillow")
    theirs = ask_peer(
        python, "torch_dinov2", "descriptions", folder=str(weights), files=files, batches=batches
    )
    # The class token and the patches' mean are each held to the limit.
    a, b = (np.reshape(x.answer, (2 * len(files), -1)) for x in (ours, theirs))
    least = (np.sum(a * b, axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).min()
    work, check = f"`embed`, {len(files)} {what}", f"the least cosine is {least:.6f}"
    peer = "transformers in PyTorch"
    return Row(work, peer, 0.9, ours.seconds, theirs.seconds, bool(least >= _MIN_COSINE), check)


def rows() -> Iterator[Row]:

    with TemporaryDirectory() as folder:
        # Each also turned, so that there are tall images, and enough to spread the cost of loading.
        for name in (*_MEDICAL, *_OTHERS):
            image = Image.open(Path(skimage.data.__file__).with_name(name))
            for angle in (0, 90, 180, 270):
                image.rotate(angle, expand=True).save(Path(folder, f"{angle}-{name}"))
        yield against_pytorch(sorted(map(str, Path(folder).iterdir())), "real images", [1, 8])
