import html
import json
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import medbench
from tests.explaining.cohort import (
    FOLLOW_UP,
    MARKUP,
    PUBLISHED,
    followed,
    new_patients,
    patients,
    saved_model,
)
from tests.explaining.test_contributions import table_of
from tests.programs import chromium

# Types each patient into the form, finding fields by their labels and levels by their text.
DRIVER = """<script>
const answers = ROWS.map((row) => {
  for (const label of document.querySelectorAll("label")) {
    const input = label.control, value = row[label.textContent] ?? "";
    const options = [...(input.options ?? [])];
    input.value = options.length && value !== "" ? options.find((x) => x.text === value).value : value;
  }
  byId("field-0").dispatchEvent(new Event("input", { bubbles: true }));
  const all = (query) => [...document.querySelectorAll(query)];
  return {
    risks: Object.fromEntries(all(".risk").map((x) => [x.dataset.class, +x.dataset.risk])),
    reasons: Object.fromEntries(all("#reasons li").map((x) => [x.dataset.name, +x.dataset.size])),
    called: byId("called").textContent, text: byId("result").innerText,
    notes: all("[id^=note]").map((x) => x.textContent).join(" "),
    injected: all("#injected, label b").length,
  };
});
parent.postMessage([NUMBER, answers], "*");
</script>"""  # noqa: E501
HOST = """<pre id="out"></pre><script>const all = {};
onmessage = ({data}) => { all[data[0]] = data[1]; out.textContent = JSON.stringify(all); };
</script>"""


def driven(page, rows, number):
    data = rows.to_json(orient="records", double_precision=15).replace("<", "\\u003c")
    return page.read_text("utf-8") + DRIVER.replace("NUMBER", str(number)).replace("ROWS", data)


def in_chromium(folder, cases):
    """For each (page, rows), what the page shows for each row. One browser opens them all."""
    host = HOST
    for number, (page, rows) in enumerate(cases):
        (folder / f"{number}.html").write_text(driven(page, rows, number), "utf-8")
        host += f'<iframe src="{number}.html" width="1000"></iframe>'
    (folder / "host.html").write_text(host)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--virtual-time-budget=5000"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
    flags += [f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    command = [chromium(), *flags, (folder / "host.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    answers = json.loads(html.unescape(re.search(r'"out">(.*?)</pre>', dom, re.S)[1]))
    return [answers[str(number)] for number in range(len(cases))]


TWO, THREE = ("well", "ill"), ("none", "mild", "bad")
CASES = [
    ({"name": "logistic", "penalty": "none", "splines": ["age", "crp"]}, "log2", TWO),
    ({"name": "logistic", "class_weight": "balanced"}, None, THREE),
    ({"name": "lasso", "calibrate": True, "threshold": 0.2}, {"name": "relieff", "k": 5}, TWO),
    ("lasso", {"name": "pca", "k": 4}, TWO),
    ("auto", None, TWO),
    (PUBLISHED, None, TWO),
    ({"name": "auto", "calibrate": True, "scale": "standard"}, "log2", THREE),
]
HAZARD_MODELS = [{"name": "cox", "splines": ["age"]}, "lasso", {"name": "auto", "calibrate": True}]


def test_the_browser_gives_predicts_risk_class_and_reasons(tmp_path, monkeypatch):
    monkeypatch.setattr("medbench.models.auto.products._MIN_PATIENTS", 0)
    monkeypatch.setattr("medbench.models.auto.products._MIN_EVIDENCE", -np.inf)
    new, cases, expected = new_patients(), [], []
    for number, (model, reducer, classes) in enumerate(CASES):
        frame = patients(classes=classes)
        frame.loc[0, "crp"] = 1e9
        shares = {"prevalence": 0.05} if number in (0, 5) else {}
        path = saved_model(tmp_path, frame, model, reducer, keep=["crp"], **shares)
        medbench.export(path, page := tmp_path / f"calculator{number}.html")
        assert MARKUP not in page.read_text("utf-8")
        cases.append((page, new))
        expected.append((medbench.predict(path, new), table_of(path, new)))
    for number, model in enumerate(HAZARD_MODELS):
        frame = followed(patients())
        (folder := tmp_path / f"timed{number}").mkdir()
        path = saved_model(folder, frame, model, **FOLLOW_UP)
        medbench.export(path, page := folder / "calculator.html")
        assert "by 365 days" in page.read_text("utf-8")
        cases.append((page, new))
        expected.append((medbench.predict(path, new), table_of(path, new)))
    shown = in_chromium(tmp_path, cases)
    for answers, (predicted, reasons) in zip(shown, expected, strict=True):
        predicted.loc[predicted.warning.str.startswith("most predictors are empty")] = None
        assert [x["called"] for x in answers] == list(predicted.predicted.fillna(""))
        assert not any(x["injected"] for x in answers)
        for name in answers[1]["risks"]:
            risks = [x["risks"].get(name, np.nan) for x in answers]
            assert np.allclose(risks, predicted[f"score_{name}"], rtol=0, atol=1e-9, equal_nan=True)
        for row, answer in enumerate(answers if len(reasons) == len(new) else ()):
            for name, size in answer["reasons"].items():
                column = name.replace("Predictors in combination", "interactions")
                assert size == pytest.approx(reasons[column][row], abs=1e-8)


def test_the_form_withholds_and_warns_just_as_predict_does(tmp_path):
    keys = {"names": {"age": "Age"}, "units": {"age": "years"}}
    frame, plain = patients(), new_patients()[1:2].assign(age=61.5, crp=7.0, ward="north")
    path = saved_model(tmp_path, frame, "logistic", **keys)
    medbench.export(path, page := tmp_path / "form.html")
    values = [0, *np.outer([-1, 1], np.geomspace(1e-3, 1e4, 30)).ravel(), 12, 15, 18, 110, 130]
    numbers = frame.select_dtypes("number").columns
    probes = [plain.assign(**{name: value}) for name in numbers for value in values]
    # Among ordinary rows, so that no whole column is taken to be in other units.
    rows = pd.concat([*probes, *[new_patients()] * 30], ignore_index=True)
    predicted = medbench.predict(path, rows)[: len(probes)]
    typed = pd.concat([plain] * 6).astype(object)
    typed["age"] = ["6o", "1,234", "61,5", "620", None, None]
    typed.iloc[-1, :4] = None
    several = saved_model(tmp_path, patients(classes=THREE), "logistic")
    medbench.export(several, other := tmp_path / "several.html")
    labelled = [x.rename(columns={"age": "Age (years)"}) for x in (rows[: len(probes)], typed)]
    cases = [*((page, x) for x in labelled), (other, new_patients())]
    shown, odd, classes = in_chromium(tmp_path, cases)

    withheld = predicted.predicted.isna()
    assert [not (x["risks"] or x["called"]) for x in shown] == withheld.tolist()
    warned = (predicted.warning != "") & ~withheld
    assert ["Unlike any" in x["text"] for x in shown] == warned.tolist()
    assert min(withheld.sum(), warned.sum(), (~withheld & ~warned).sum()) > 20

    assert [bool(x["risks"]) for x in odd] == [False, False, True, False, True, False]
    assert "Age: 61.5 years" in odd[2]["text"] and "correct Age" in odd[3]["text"]
    assert re.search(r"ward: north\s+raises", odd[2]["text"])
    assert f"Assumed: {frame.age.median():.4g} years" in odd[4]["notes"]
    assert "at least 3 of the 6" in odd[5]["text"]

    likeliest = [max(x["risks"], key=x["risks"].get) for x in classes]
    assert all(f"Likeliest: {y}" in x["text"] for x, y in zip(classes, likeliest, strict=True))
    differs = [x["called"] != y for x, y in zip(classes, likeliest, strict=True)]
    assert any(differs) and ["÷" in x["text"] for x in classes] == differs


@pytest.mark.parametrize(
    ("model", "reducer", "message"),
    [("knn", None, "keeps patients' rows"), ("logistic", "rank", "mixes the columns")],
)
def test_what_cannot_be_handed_over_is_refused(cli, tmp_path, model, reducer, message):
    path = saved_model(tmp_path, patients(100), model, reducer)
    status, printed = cli("export", path, "--out", "form.html")
    assert status == 2 and message in printed and not (tmp_path / "form.html").exists()


def test_a_rare_level_is_not_named_and_an_edited_page_is_kept(tmp_path):
    frame, page = patients(), tmp_path / "form.html"
    frame.loc[1, "ward"] = "Dr Adler's room"
    path = saved_model(tmp_path, frame, "auto")
    assert medbench.export(path, page) == [] and "Adler" not in page.read_text("utf-8")
    page.write_bytes(page.read_bytes().replace(b"Reasons", b"Why"))
    with pytest.raises(medbench.MedbenchError, match="changed"):
        medbench.export(path, page)
