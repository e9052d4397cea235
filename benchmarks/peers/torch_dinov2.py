"""DINOv2 as Hugging Face's transformers runs it in PyTorch: the reference for `embed`."""

import numpy as np
import torch
from PIL import Image
from transformers import BitImageProcessorPil, Dinov2Model

from benchmarks.peers.timing import Timed, timed


def describer(folder: str, size: int):
    """A function from files to descriptions. It sees the whole image, with no centre crop."""
    torch.set_num_threads(1)
    model = Dinov2Model.from_pretrained(folder, attn_implementation="sdpa").eval()
    processor = BitImageProcessorPil(
        size={"height": size, "width": size},
        resample=Image.Resampling.BICUBIC,
        do_center_crop=False,
        image_mean=[0.485, 0.456, 0.406],
        image_std=[0.229, 0.224, 0.225],
    )

    @torch.inference_mode()
    def describe(files: list[str], batch: int) -> np.ndarray:
        rows = []
        for start in range(0, len(files), batch):
            images = [Image.open(x).convert("RGB") for x in files[start : start + batch]]
            tokens = model(**processor(images, return_tensors="pt")).last_hidden_state
            # The input of Dinov2ForImageClassification's own head.
            rows.append(torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1))
        return torch.cat(rows).numpy()

    return describe


def descriptions(folder: str, files: list[str], batches: list[int]) -> Timed:
    """With whichever size of batch is the fastest."""
    describe = describer(folder, 224)
    ways = (timed(lambda batch=batch: describe(files, batch)) for batch in batches)
    return min(ways, key=lambda way: way.seconds)
