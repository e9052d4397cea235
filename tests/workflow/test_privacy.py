import zipfile

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.core.options import options_of
from medbench.models import CLASSIFIERS
from medbench.storage.saved_model import load_model
from tests.frames import clinic, cohort, entry
from tests.test_contract import SMALL

N_ROWS = 37


def arrays(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, list | tuple):
        for part in value:
            yield from arrays(part)
    elif isinstance(value, dict) or hasattr(value, "__dict__"):
        yield from arrays(list((value if isinstance(value, dict) else vars(value)).values()))


def holds_rows(pipeline, X):
    """An array has an entry for each row, or one of its vectors is a row, on some scale."""
    width, prepared = X.shape[1], pipeline.prepare(X)
    rows = np.vstack([X, prepared, prepared - prepared.mean(axis=0)])
    for array in arrays(pipeline):
        if N_ROWS in array.shape:
            return True
        if array.dtype.kind == "f" and width in array.shape:
            vectors = np.moveaxis(array, array.shape.index(width), -1).reshape(-1, width)
            vectors = vectors[np.ptp(vectors, axis=1) > 0]
            if (np.abs(np.corrcoef(rows, vectors)[: len(rows), len(rows) :]) > 0.99).any():
                return True
    return False


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_model_keeps_rows_if_and_only_if_it_says_so(tmp_path, name):
    options = {x: SMALL[x] for x in options_of(CLASSIFIERS[name]) if x in SMALL}
    held = []
    for width in (19, 101):
        table = cohort(N_ROWS, width)
        medbench.fit({"dataset": entry(table), "model": {"name": name, **options}}, tmp_path / "m")
        saved = load_model(tmp_path / "m")
        held.append(holds_rows(saved.pipeline, table.iloc[:, :width].to_numpy()))
        said = any(finding.code == "holds_rows" for finding in saved.provenance.findings)
        assert said == bool(CLASSIFIERS[name].rows_kept) >= held[-1]
    # Pruning happens to leave this model no box of one patient.
    assert any(held) == bool(CLASSIFIERS[name].rows_kept) or name == "fmm_cf"


def leaks(folder):
    """The files that name somebody. Only the tables of predictions may."""
    found = []
    for path in (x for x in folder.rglob("*") if x.is_file()):
        content = path.read_bytes()
        if path.suffix == ".docx":
            with zipfile.ZipFile(path) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        if any("secret".encode(x) in content.lower() for x in ("utf-8", "utf-32-le")):
            found.append(path.name)
    return set(found) - {"predictions.csv", "store.sqlite"}


def test_no_id_or_name_reaches_a_model_or_a_report(tmp_path):
    def named(frame, start):
        numbers = start + np.arange(len(frame))
        frame = frame.assign(
            mrn=[f"SECRET{x}" for x in numbers],
            who=[f"Secret-{x // 2}" if x % 7 else f"SECRET-{x // 2} " for x in numbers],
            name=[f"Ann Secret{x}" for x in numbers],
        )
        return pd.concat([frame, frame[:3]])

    keys = {"id": "mrn", "group": "who", "drop": ["name"], "exclude": {"mrn": ["SECRET9"]}}
    spec = {"dataset": entry(named(clinic(80), 0), **keys), "model": "logistic"}
    medbench.run(spec | {"cv": {"folds": 2}}, tmp_path / "run", jobs=1, report=False)
    medbench.fit(spec, tmp_path / "m.model")
    medbench.export(tmp_path / "m.model", tmp_path / "calculator.html")
    later, exclude = named(clinic(80, 1), 500), {"mrn": ["SECRET509"]}
    later.iloc[5, later.columns.get_loc("ward")] = "Secret's room"
    medbench.validate(
        tmp_path / "m.model", later, tmp_path / "v", exclude=exclude, recalibrate=tmp_path / "copy"
    )
    assert "SECRET510" in (tmp_path / "v/predictions.csv").read_text()
    assert leaks(tmp_path) == set()


def test_a_gene_matrix_forgets_its_excluded_samples_but_not_its_annotations(tmp_path):
    table, out = cohort(40, 30), tmp_path / "out"
    ids = [f"Secret{x}" for x in range(40)]
    genes = table.drop(columns="label").set_axis(ids).T.assign(Length=1000.0)
    genes[:20].to_csv(tmp_path / "genes.csv", index_label="gene")
    pd.DataFrame({"sample": ids, "label": table.label}).to_csv(tmp_path / "y.csv", index=False)
    dataset = entry(
        tmp_path / "genes.csv",
        transpose=True,
        labels={"path": tmp_path / "y.csv", "id": "sample"},
        exclude={"sample": ["Length", *ids[20:]]},
    )
    medbench.fit({"dataset": dataset, "model": "logistic"}, out / "m.model")
    assert medbench.predict(out / "m.model", tmp_path / "genes.csv").id.tolist() == ids
    keys = {"labels": tmp_path / "y.csv", "exclude": {"sample": ids[:20]}, "report": False}
    results = medbench.validate(out / "m.model", tmp_path / "genes.csv", out / "v", **keys)
    assert results.predictions.id.tolist() == ids[20:]
    assert leaks(out) == set()
