"""Nothing that is shown or handed over rests on under five patients."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import medbench
from medbench.core.privacy import withheld_groups
from medbench.models import CLASSIFIERS
from medbench.storage.codec import Tagged, unpack
from tests.formats.freeze import small
from tests.frames import clinic, cohort, entry

SECRETS = ("Kilda", "reactive", "Bishop", "bishop", "Astronaut")


def with_secrets():
    frame = clinic().assign(hospital=np.resize(["North", "South"], 300), hiv="no")
    ill = frame.index[frame.label == "yes"]
    frame.loc[ill[0], "hospital"], frame.loc[ill[1], "hiv"] = "St Kilda", "reactive"
    frame.loc[ill[2:6], "ward"] = ["Bishop of Ely", "bishop of ely", "Astronaut", "Astronaut"]
    return frame


@pytest.mark.parametrize("prepare", ["robust", "plain"])
def test_no_page_names_a_rare_level(tmp_path, run, prepare):
    dataset = entry(with_secrets(), site="hospital", subgroups=["ward"])
    spec = {"dataset": dataset, "model": ["logistic", "lasso", "c45", "gfmm", "auto"]}
    run(out=tmp_path / "run", cv={"folds": 2}, prepare=prepare, **spec)
    for name in spec["model"]:
        medbench.fit(spec | {"prepare": prepare}, model := tmp_path / f"{name}.model", model=name)
        medbench.explain(model, out=tmp_path / name)
        if name in ("logistic", "auto"):
            medbench.export(model, tmp_path / f"{name}.html")
    pages = [x for x in tmp_path.rglob("*.*") if x.suffix not in (".model", ".sqlite")]
    assert len(pages) > 20
    for page in pages:
        assert not [x for x in SECRETS if x.encode() in page.read_bytes()], page


def test_rare_levels_act_as_one_unless_the_preparation_is_plain(tmp_path):
    frame = with_secrets().drop(columns="hospital")
    new = frame.loc[[0, 0, 0]].assign(ward=["Bishop of Ely", "Astronaut", "east"])
    by_hand = frame.assign(ward=frame.ward.where(frame.ward.isin(clinic().ward), "Astronaut"))
    frame.loc[frame.ward == "Astronaut", "label"] = by_hand.loc[
        frame.ward == "Astronaut", "label"
    ] = "no"

    def risks(frame, new, prepare):
        spec = {"dataset": entry(frame), "model": "logistic", "prepare": prepare}
        medbench.fit(spec, tmp_path / "m")
        return medbench.predict(tmp_path / "m", new).score_yes.tolist()

    pooled, plain = risks(frame, new, "robust"), risks(frame, new, "plain")
    assert pooled[0] == pooled[1] != pooled[2] and plain[0] > plain[1]
    assert pooled[1:] == pytest.approx(risks(by_hand, new[1:], "robust"))


def test_patients_are_counted_and_a_few_hospitals_are_not(tmp_path):
    frame = clinic().assign(who=np.arange(300) // 6, centre=np.arange(300) % 4)
    frame.loc[:11, "ward"] = "Astronaut"
    for group, named in (("who", False), ("centre", True)):
        dataset = entry(frame, group=group, features=["age", "ward"])
        medbench.fit({"dataset": dataset, "model": "logistic"}, model := tmp_path / group)
        levels = set(medbench.explain(model, out=tmp_path / f"{group}-why").terms.level)
        assert ("Astronaut" in levels) == named and "east" in levels


def numbers_in(node):
    if isinstance(node, Tagged | dict):
        node = list(getattr(node, "fields", node).values())
    if isinstance(node, list | tuple):
        return np.concatenate([np.empty(0), *map(numbers_in, node)])
    return np.ravel(node) if np.asarray(node).dtype.kind == "f" else np.empty(0)


def held_values(tmp_path, model, **keys):
    frame = cohort(40).assign(lone=[41.7313, *[np.nan] * 39])
    frame.iloc[:, :4] += 10.00003
    medbench.fit({"dataset": entry(frame), "model": model, **keys}, tmp_path / "m")
    stored = numbers_in(unpack((tmp_path / "m").read_bytes().partition(b"\n")[2]))
    ends = frame.drop(columns="label").agg(["min", "max"]).to_numpy().ravel()
    return [x for x in ends if np.isclose([stored, 2 * stored], x, rtol=1e-9).any()]


@pytest.mark.parametrize(
    "name", [x for x in CLASSIFIERS if x != "score" and not CLASSIFIERS[x].rows_kept]
)
def test_a_model_holds_no_least_greatest_or_lone_value(tmp_path, name):
    assert not held_values(tmp_path, small(name, CLASSIFIERS[name]))


def test_nor_does_a_transform_or_a_range_but_a_plain_preparation_does(tmp_path):
    assert not held_values(tmp_path, "logistic", reducer="log2")
    assert not held_values(tmp_path, {"name": "logistic", "scale": "unit"})
    assert held_values(tmp_path, {"name": "logistic", "scale": "unit"}, prepare="plain")


@given(st.lists(st.integers(0, 12), min_size=2, max_size=5))
def test_whatever_is_hidden_adds_up_to_five_patients_or_none(parts):
    hidden = withheld_groups(np.array([sum(parts), *parts]))
    assert hidden[0] == (sum(parts) < 5) and all(hidden[1:][np.array(parts) < 5])
    assert hidden[0] or np.array(parts)[hidden[1:]].sum() not in range(1, 5)


def test_table_one_gives_no_patient_away(run):
    frame = clinic().assign(who=np.arange(300) // 6, troponin=np.nan)
    frame["label"] = np.where(frame.who == 3, "sarcoma", np.where(frame.who % 3, "no", "yes"))
    table = run(dataset=entry(frame, group="who"), model="knn", cv={"folds": 2}).cohort
    shown = table[table["mean"].notna() | table["count"].notna()]
    assert (
        set(shown["class"]) == {"all", "no"}
        and pd.Series(["age", "ward"]).isin(shown.variable).all()
    )


def test_a_site_is_named_by_its_patients_and_not_its_rows(run):
    frame = clinic().assign(
        who=np.arange(300) // 6, centre=np.where(np.arange(300) < 12, "Kilda", "N")
    )
    results = run(dataset=entry(frame, group="who", site="centre"), model="knn", cv={"folds": 2})
    assert set(results.per_site.site) == {"(rarer levels)", "N"}
