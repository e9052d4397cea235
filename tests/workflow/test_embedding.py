"""`embed` in whole studies."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import medbench
from medbench.core.errors import MedbenchError
from medbench.data.columns import images as image_columns
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from medbench.engine import scheduler
from medbench.reducers.image import weights
from tests.data.test_image_data import write_dicom
from tests.tiny_network import TINY, count_passes, write_network

EMBED = {"name": "embed", "weights": TINY, "size": 28}
STUDY = {"reducer": EMBED, "model": "logistic", "cv": {"scheme": "kfold", "folds": 3}}
# These two have exactly the same grey, so only a network that sees colour can tell them apart.
TINTS = {"no": (15, 0, 7), "yes": (0, 9, 0)}


@pytest.fixture(autouse=True)
def passes(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDBENCH_CACHE", str(tmp_path / "cache"))
    return count_passes(monkeypatch)


def write_images(folder, seed=0, count=18):
    """A folder for each class, and beside them a table with two images for each patient."""
    rng, rows = np.random.default_rng(seed), []
    for index in range(count):
        label = ("no", "yes")[index // 2 % 2]
        pixels = rng.integers(30, size=(20, 24, 1)) + 8 * np.array(TINTS[label])
        (path := folder / label / f"{index}.png").parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(path)
        rows.append((path.relative_to(folder).as_posix(), label, f"p{seed}-{index // 2}"))
    pd.DataFrame(rows, columns=["file", "label", "who"]).to_csv(folder / "t.csv", index=False)
    return folder


def table(folder, **keys):
    return {"path": folder / "t.csv", "image": "file", "label": "label", "group": "who", **keys}


def test_it_sees_colour_and_a_second_run_embeds_nothing(run, tmp_path, passes):
    folder = write_images(tmp_path / "a")
    first = run(dataset={"path": folder}, **STUDY)
    assert first.summary.auc[0] == 1 and len(passes) == 18
    with_table = shutil.make_archive(tmp_path / "b", "zip", tmp_path, "a")
    (folder / "t.csv").unlink()
    archive = shutil.make_archive(tmp_path / "a", "zip", folder)
    second = run(dataset={"path": archive}, **STUDY)
    pd.testing.assert_frame_equal(first.predictions, second.predictions)
    shutil.rmtree(folder)
    assert run(dataset=table(folder) | {"path": with_table}, **STUDY).summary.auc[0] == 1
    assert len(passes) == 18


def test_workers_get_the_same_descriptions(run, tmp_path, passes, monkeypatch):
    monkeypatch.setattr(scheduler, "WORTH_WORKERS_SECONDS", 0)
    tuned = {"steps": [EMBED, {"name": "pca", "tune": {"k": [1, 2]}}]}
    spec = STUDY | {"dataset": table(write_images(tmp_path / "a")), "reducer": [tuned, "area"]}
    pd.testing.assert_frame_equal(run(jobs=2, **spec).predictions, run(**spec).predictions)
    assert len(passes) == 18


def test_stored_results_follow_the_originals_and_the_weights(run, tmp_path):
    stack = np.random.default_rng(0).integers(1, 256, size=(12, 16, 16, 3), dtype=np.uint8)
    path, own = tmp_path / "s.npz", write_network(tmp_path / "own")

    def scores(red):
        # Blue makes up for red, so that the grey copy stays the same to the last bit.
        images = stack / 256
        images[0, :8] = red * 0.114, 0, (1 - red) * 0.299
        np.savez(path, images=images, label=np.arange(12) % 2)
        spec = STUDY | {"dataset": {"path": path}, "reducer": EMBED | {"weights": own}}
        grey = load_dataset(Source(path=path), "").samples.X
        return run(tmp_path / "out", **spec).predictions.score_1.tolist(), grey

    (blue, grey), (red, same_grey) = scores(0), scores(1)
    assert np.array_equal(grey, same_grey) and blue != red
    write_network(tmp_path / "own", seed=1)
    assert scores(1)[0] != red


def test_a_test_set_and_patients_and_a_saved_model(run, tmp_path, passes):
    old, new = write_images(tmp_path / "old"), write_images(tmp_path / "new", seed=1, count=24)
    dataset = table(old, aggregate="mean", test={"path": new / "t.csv"})
    spec = STUDY | {"dataset": dataset, "cv": {"scheme": "fixed"}}
    tested = run(**spec).predictions
    medbench.fit(spec, model := tmp_path / "model")
    predicted = medbench.predict(model, new / "t.csv")
    validated = medbench.validate(model, new / "t.csv", tmp_path / "v", report=False)
    assert len(predicted) == 12 and len(passes) == 42 and validated.summary.auc[0] == 1
    for found in (predicted, validated.predictions):
        by_row = (x.sort_values("row").score_yes for x in (found, tested))
        np.testing.assert_allclose(*by_row, atol=1e-9)
    assert medbench.explain(model, out=tmp_path / "e").files
    with pytest.raises(MedbenchError, match="has no contributions"):
        medbench.explain(model, new / "t.csv", tmp_path / "e")
    with pytest.raises(MedbenchError, match="cannot take an image"):
        medbench.export(model, tmp_path / "form.html")


def test_a_saved_model_names_its_weights_and_finds_only_those(tmp_path, monkeypatch):
    folder, own = write_images(tmp_path / "a"), write_network(tmp_path / "specs/own")
    spec = tmp_path / "specs/s.yaml"
    spec.write_text("dataset: {path: ../a}\nreducer: {name: embed, weights: own}\nmodel: logistic")
    medbench.fit(spec, model := tmp_path / "model")
    assert Path(own, "model.safetensors").read_bytes()[-64:] not in model.read_bytes()
    expected = medbench.predict(model, folder)
    shutil.copytree(own, tmp_path / "elsewhere/own")
    write_network(Path(own), seed=1)
    with pytest.raises(MedbenchError, match=r"missing or have changed.*MEDBENCH_DATA"):
        medbench.predict(model, folder)
    monkeypatch.setenv("MEDBENCH_DATA", str(tmp_path / "elsewhere"))
    pd.testing.assert_frame_equal(medbench.predict(model, folder), expected)


def test_ct_is_shown_through_a_stated_window(run, tmp_path, passes):
    for index in range(6):
        stored = np.full((28, 28), 362, np.uint16)  # −300 HU
        stored[0, index] = 0
        write_dicom(tmp_path / "ab"[index % 2] / str(index), stored, f"p{index}", Modality="CT",
                    RescaleSlope=2, RescaleIntercept=-1024)  # fmt: skip
    reducers = [EMBED, EMBED | {"level": -600, "width": 1500}]
    summary = run(
        dataset={"path": tmp_path, "positive": "b"}, **STUDY | {"reducer": reducers}
    ).summary
    assert [int(x[0, 9, 9]) for x in passes] == [128] * 6 + [179] * 6
    assert summary.notes.fillna("").str.contains("from -1000 to 400 HU").tolist() == [True, False]


@pytest.mark.parametrize(
    ("reducer", "message"),
    [({"steps": ["log2", EMBED]}, "first"), ({"name": "embed", "tune": {"size": [14]}}, "sweep")],
)
def test_it_is_refused_where_it_would_see_the_small_copies(run, tmp_path, reducer, message):
    with pytest.raises(MedbenchError, match=message):
        run(dataset={"path": write_images(tmp_path / "a")}, **STUDY | {"reducer": reducer})


@pytest.mark.parametrize("advice", ["pip install huggingface_hub safetensors", "MEDBENCH_OFFLINE"])
def test_without_the_extra_or_the_weights_there_is_still_a_result(cli, monkeypatch, advice):
    if "pip" in advice:
        monkeypatch.setattr(weights, "find_spec", lambda name: None)
    status, printed = cli("init", write_images(Path("a")))
    assert status == 0 and "# - embed" in printed and advice in " ".join(printed.split())
    spec = Path("a.yaml").read_text("utf-8").replace("repeats: 3", "repeats: 1")
    Path("a.yaml").write_text(spec.replace("# - embed", "- embed"), "utf-8")
    status, printed = cli("run", "a.yaml", "--no-report", "--jobs", 1)
    assert status == 1 and advice in " ".join(printed.split())
    summary = pd.read_csv("results/a/summary.csv")
    assert (summary.auc.isna() == (summary.reducer == "embed")).all()


def test_very_many_images_are_shrunk_whatever_their_size(tmp_path, monkeypatch):
    stack = np.random.default_rng(0).integers(256, size=(6, 70, 70), dtype=np.uint8)
    np.savez(tmp_path / "s.npz", images=stack, label=np.arange(6) % 2)
    monkeypatch.setattr(image_columns, "_MAX_IN_ALL", stack.size - 1)
    found = load_dataset(Source(path=tmp_path / "s.npz"), "")
    assert found.samples.columns.image_shape == (64, 64)
    assert any("too many to hold at 70×70" in x.message for x in found.findings)
    np.testing.assert_array_equal(found.samples.originals[5].read().pixels, stack[5])
