import html
import json
import re
import subprocess

import numpy as np
import pytest

import medbench
from tests.explaining.cohort import MARKUP, new_patients, patients, saved_model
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
    reasons: Object.fromEntries(all("#reasons li").map((x) => [x.firstChild.textContent, +x.dataset.size])),
    called: byId("called").textContent, text: byId("warnings").textContent,
    injected: all("#injected, label b").length,
  };
});
parent.postMessage([NUMBER, answers], "*");
</script>"""  # noqa: E501
HOST = """<pre id="out"></pre><script>const all = {};
onmessage = ({data}) => { all[data[0]] = data[1]; out.textContent = JSON.stringify(all); };
</script>"""


def in_chromium(folder, cases):
    """For each (page, rows), what the page shows for each row. One browser opens them all."""
    host = HOST
    for number, (page, rows) in enumerate(cases):
        data = rows.to_json(orient="records", double_precision=15).replace("<", "\\u003c")
        driver = DRIVER.replace("NUMBER", str(number)).replace("ROWS", data)
        (folder / f"{number}.html").write_text(page.read_text("utf-8") + driver, "utf-8")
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
    ({"name": "auto", "calibrate": True, "scale": "standard"}, "log2", THREE),
]
HAZARD_MODELS = [{"name": "cox", "splines": ["age"]}, "lasso", {"name": "auto", "calibrate": True}]


def test_the_browser_gives_predicts_risk_class_and_reasons(tmp_path):
    new, cases, expected = new_patients(), [], []
    for number, (model, reducer, classes) in enumerate(CASES):
        frame = patients(classes=classes)
        frame.loc[0, "crp"] = 1e9
        path = saved_model(tmp_path, frame, model, reducer, keep=["crp"])
        medbench.export(path, page := tmp_path / f"calculator{number}.html")
        assert MARKUP not in page.read_text("utf-8")
        cases.append((page, new))
        expected.append((medbench.predict(path, new), table_of(path, new)))
    for number, model in enumerate(HAZARD_MODELS):
        frame = patients().assign(days=np.random.default_rng(0).exponential(400, 400).round())
        (folder := tmp_path / f"timed{number}").mkdir()
        path = saved_model(folder, frame, model, time="days", horizon=365)
        medbench.export(path, page := folder / "calculator.html")
        assert "by 365 days" in page.read_text("utf-8")
        cases.append((page, new))
        expected.append((medbench.predict(path, new), table_of(path, new)))
    typed = new[:4].astype(object).assign(age=["6000", "6o", "1,234", "61,5"])
    *shown, odd = in_chromium(tmp_path, [*cases, (cases[0][0], typed)])
    for answers, (predicted, reasons) in zip(shown, expected, strict=True):
        assert [x["called"] for x in answers] == list(predicted.predicted)
        assert not any(x["injected"] for x in answers)
        for name in answers[0]["risks"]:
            risks = [x["risks"][name] for x in answers]
            assert np.allclose(risks, predicted[f"score_{name}"], rtol=0, atol=1e-9)
        for row, answer in enumerate(answers if len(reasons) == len(new) else ()):
            for name, size in answer["reasons"].items():
                column = name.removesuffix(" (not known)").strip("()")
                assert size == pytest.approx(reasons[column][row], abs=1e-8)
    assert "Unlike any training patient in age" in odd[0]["text"]
    assert [bool(x["risks"]) for x in odd] == [True, False, False, True]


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
