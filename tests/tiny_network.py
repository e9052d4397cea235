"""A tiny DINOv2 with random weights, and its forward pass as the paper writes it."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from medbench.reducers.image.dinov2 import DINOv2

WIDTH, DEPTH, HEADS, PATCH, GRID = 12, 2, 3, 14, 5


def write_network(folder, seed=0, **settings):
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + GRID**2, WIDTH),
    }
    layers = {
        "embeddings.patch_embeddings.projection": (WIDTH, 3, PATCH, PATCH),
        "layernorm": (WIDTH,),
    }
    for block in (f"encoder.layer.{index}" for index in range(DEPTH)):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            layers[f"{block}.attention.{name}"] = (WIDTH, WIDTH)
        layers |= {f"{block}.mlp.fc1": (4 * WIDTH, WIDTH), f"{block}.mlp.fc2": (WIDTH, 4 * WIDTH)}
        layers |= {f"{block}.norm{x}": (WIDTH,) for x in (1, 2)}
        shapes |= {f"{block}.layer_scale{x}.lambda1": (WIDTH,) for x in (1, 2)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(seed)
    tensors = {
        name: rng.normal(0, np.prod(shape[1:]) ** -0.5 if "weight" in name else 1, shape)
        for name, shape in shapes.items()
    }
    config = {"model_type": "dinov2", "hidden_size": WIDTH, "num_hidden_layers": DEPTH}
    config |= {"num_attention_heads": HEADS, "patch_size": PATCH, **settings}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    save_file({x: y.astype(np.float32) for x, y in tensors.items()}, folder / "model.safetensors")
    return str(folder)


def plain_description(folder, image):
    """For size × size × 3 pixels from 0 to 255, in double precision and with nothing folded."""
    tensors = {x: y.astype(float) for x, y in load_file(Path(folder, "model.safetensors")).items()}

    def linear(x, name):
        weight = tensors[f"{name}.weight"]
        return x @ weight.reshape(len(weight), -1).T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    pixels = ((image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1)
    starts = range(0, len(image), PATCH)
    patches = [pixels[:, i : i + PATCH, j : j + PATCH].ravel() for i in starts for j in starts]
    x = linear(np.array(patches), "embeddings.patch_embeddings.projection")
    first, *grid = tensors["embeddings.position_embeddings"][0]
    grid = np.reshape(grid, (GRID, GRID, WIDTH))
    for _ in range(2):
        grid = _bicubic(grid, len(starts)).swapaxes(0, 1)
    x = np.vstack([tensors["embeddings.cls_token"][0] + first, x + grid.reshape(-1, WIDTH)])
    for block in (f"encoder.layer.{index}" for index in range(DEPTH)):
        normed = norm(x, f"{block}.norm1")
        parts = (
            np.hsplit(linear(normed, f"{block}.attention.attention.{name}"), HEADS)
            for name in ("query", "key", "value")
        )
        heads = [
            softmax(q @ k.T / np.sqrt(WIDTH / HEADS), axis=1) @ v
            for q, k, v in zip(*parts, strict=True)
        ]
        attended = linear(np.hstack(heads), f"{block}.attention.output.dense")
        x = x + tensors[f"{block}.layer_scale1.lambda1"] * attended
        hidden = linear(norm(x, f"{block}.norm2"), f"{block}.mlp.fc1")
        hidden = hidden * (1 + erf(hidden / np.sqrt(2))) / 2
        x = x + tensors[f"{block}.layer_scale2.lambda1"] * linear(hidden, f"{block}.mlp.fc2")
    x = norm(x, "layernorm")
    return np.append(x[0], x[1:].mean(axis=0))


def _bicubic(rows, count):
    """Each new row from its four neighbours, by Keys's polynomials with a = −3/4."""
    new = []
    for place in (np.arange(count) + 0.5) * len(rows) / count - 0.5:
        t, near = place % 1, np.clip(int(np.floor(place)) + np.arange(-1, 3), 0, len(rows) - 1)
        taps = np.array([[-3, 6, -3, 0], [5, -9, 0, 4], [-5, 6, 3, 0], [3, -3, 0, 0]]) / 4
        new.append(np.tensordot(taps @ [t**3, t**2, t, 1], rows[near], 1))
    return np.array(new)


_FOLDER = TemporaryDirectory()
TINY = write_network(Path(_FOLDER.name, "tiny"))


def count_passes(monkeypatch):
    """A list that grows by one with each image that goes through a network."""
    images, describe = [], DINOv2.describe
    monkeypatch.setattr(DINOv2, "describe", lambda *x: images.append(x[1]) or describe(*x))
    return images
