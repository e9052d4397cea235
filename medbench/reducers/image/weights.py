"""Finds or fetches a network's weights, and never hands over files that fail their checksums."""

import hashlib
import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from medbench.core.digests import digest
from medbench.core.downloads import cache_folder, download_folders, is_offline
from medbench.core.errors import FitError
from medbench.reducers.image.dinov2 import Architecture, DINOv2

NAME, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_CONFIG, _TENSORS, _PREPROCESSOR = "config.json", "model.safetensors", "preprocessor_config.json"
PUBLISHED = {
    _CONFIG: "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
    _TENSORS: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
}
INSTALL = "pip install huggingface_hub safetensors"
_FOLDER = NAME.partition("/")[2]
_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}


@dataclass(frozen=True)
class Weights:
    folder: Path
    shape: Architecture
    # Of the file of tensors.
    sha256: str

    @property
    def checksum(self) -> str:
        """Of all that decides the network's output."""
        return digest(self.sha256, self.shape)

    def network(self, size: int) -> DINOv2:
        from safetensors import SafetensorError, safe_open

        try:
            with safe_open(self.folder / _TENSORS, framework="numpy") as file:
                return DINOv2(self.shape, file.get_tensor, size)
        except (SafetensorError, TypeError, ValueError) as error:
            raise FitError(
                f"{self.folder / _TENSORS} does not hold the weights that {_CONFIG} describes, in"
                f" 16-bit or 32-bit IEEE floats ({error})."
            ) from None


def has_extra() -> bool:
    return all(map(find_spec, ("huggingface_hub", "safetensors")))


def is_obtainable() -> bool:
    """Whether the published weights are here, or may be downloaded."""
    return not is_offline() or any((x / _FOLDER / _TENSORS).is_file() for x in download_folders())


def find_weights(folder: str | None) -> Weights:
    """The weights in this folder or, without one, the published DINOv2-small."""
    if not has_extra():
        raise FitError(
            f'`embed` needs the `embed` extra. Run `{INSTALL}`, or `pip install ".[embed]"` in a'
            " clone of medbench."
        )
    return _published() if folder is None else _read(Path(folder))


def same_weights(folder: str | None, sha256: str, checksum: str) -> Weights:
    """The weights that a fit had, which may since have gone to another machine."""
    if folder is not None:
        for copy in (Path(folder), *(x / Path(folder).name for x in download_folders())):
            if (copy / _TENSORS).is_file() and (x := find_weights(str(copy))).checksum == checksum:
                return x
    if sha256 == PUBLISHED[_TENSORS] and (x := find_weights(None)).checksum == checksum:
        return x
    name = Path(folder or _FOLDER).name
    raise FitError(
        f"This model needs the weights that were in {folder or NAME}, which are missing or have"
        f" changed. Put a copy of that folder, as '{name}', in a folder that MEDBENCH_DATA names."
        f" The SHA-256 of its {_TENSORS} is {sha256}."
    )


def _read(folder: Path) -> Weights:
    if lacking := [name for name in PUBLISHED if not (folder / name).is_file()]:
        raise FitError(
            f"`weights` names {folder}, which has no {' and no '.join(lacking)}. It takes a folder"
            " on this machine. A .bin or .pth file is never read, since opening it can run code."
        )
    try:
        config = json.loads((folder / _CONFIG).read_bytes())
        kind = config["model_type"], config.get("hidden_act", "gelu"), config.get("use_swiglu_ffn")
        colours = _IMAGENET
        if (folder / _PREPROCESSOR).is_file():
            colours = colours | json.loads((folder / _PREPROCESSOR).read_bytes())
        sizes = ("hidden_size", "num_hidden_layers", "num_attention_heads", "patch_size")
        width, depth, heads, patch = (int(config[name]) for name in sizes)
        mean, deviation = (tuple(map(float, colours[name])) for name in _IMAGENET)
        epsilon = float(config.get("layer_norm_eps", 1e-6))
    except (ValueError, KeyError, TypeError) as error:
        raise FitError(f"Cannot read the network's settings in {folder}: {error!r}.") from None
    if kind[:2] != ("dinov2", "gelu") or kind[2]:
        raise FitError(
            f"{folder} holds another kind of network ({kind[0]}). `embed` runs DINOv2 small, base"
            " and large, without registers."
        )
    shape = Architecture(width, depth, heads, patch, epsilon, mean, deviation)
    return Weights(folder, shape, _sha256(folder / _TENSORS))


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _is_intact(path: Path) -> bool:
    return path.is_file() and _sha256(path) == PUBLISHED[path.name]


def _published() -> Weights:
    copies = [x / _FOLDER for x in download_folders()]
    for folder in copies:
        if all(_is_intact(folder / name) for name in PUBLISHED):
            return _read(folder)
    files = [folder / name for folder in copies for name in PUBLISHED]
    damaged = [f" {x} fails its checksum." for x in files if x.is_file() and not _is_intact(x)]
    if (failure := _download(folder := cache_folder() / _FOLDER)) is None:
        return _read(folder)
    addresses = "".join(
        f"\n  https://huggingface.co/{NAME}/resolve/{REVISION}/{name}" for name in PUBLISHED
    )
    raise FitError(
        f"`embed` needs the weights of {NAME} (88 MB), but {failure}.{''.join(damaged)}"
        f" Download{addresses}\ninto {folder}, or into a folder that `weights` names."
    )


def _download(folder: Path) -> str | None:
    """Fetches the published files, or says why it could not."""
    if is_offline():
        return "MEDBENCH_OFFLINE forbids downloads"
    from huggingface_hub import hf_hub_download

    for name in (x for x in PUBLISHED if not _is_intact(folder / x)):
        try:
            # Forced, or the client would take a damaged copy, here or in its own cache, as done.
            hf_hub_download(
                NAME, name, revision=REVISION, local_dir=folder, token=False, force_download=True
            )
        except Exception as error:
            # The errors are those of whichever HTTP library this version of the client uses.
            return f"the download failed ({type(error.__cause__ or error).__name__})"
        if not _is_intact(folder / name):
            (folder / name).unlink()
            return "the download failed its checksum, and was discarded"
    return None
