"""What the tutorial's calculators show for slips of unit and of typing, in Chromium and Firefox.

python -m benchmarks.checks.browsers
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

import medbench
from tests.explaining.test_calculator import driven, in_chromium

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial"
TYPED = [("Albumin", 35), ("Platelets", 139000), ("Age", 620), ("Albumin", -3), ("Albumin", 4.7)]
# `dump` prints to standard output, and no name is looked up.
PREFERENCES = ("browser.dom.window.dump.enabled", "network.dns.disabled")


def in_firefox(folder: Path, page: Path, rows: pd.DataFrame) -> list[dict[str, Any]]:
    (profile := folder / "firefox").mkdir(exist_ok=True)
    (profile / "user.js").write_text("".join(f'user_pref("{x}", true);\n' for x in PREFERENCES))
    printed = r"<script>dump(`\nANSWERS ${JSON.stringify(answers)}\n`)</script>"
    (host := folder / "firefox.html").write_text(driven(page, rows, 0) + printed, "utf-8")
    flags = ["--headless", "--no-remote", "--profile", profile, "--screenshot", folder / "seen.png"]
    command = ["firefox", *map(str, flags), host.as_uri()]
    output = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return list(json.loads(output.partition("ANSWERS ")[2].splitlines()[0]))


if __name__ == "__main__":
    new = pd.read_csv(TUTORIAL / "new_patients.csv")
    rows = pd.concat([*(new[:1].assign(**{name: x}) for name, x in TYPED), new], ignore_index=True)
    dataset = {"path": str(TUTORIAL / "clinic.csv"), "label": "Diagnosis", "id": "Patient ID"}
    dataset |= {"positive": "Cirrhosis", "missing": "not done", "drop": "Seen"}
    for model in ("auto", "logistic"):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            medbench.fit({"dataset": dataset, "model": model}, saved := folder / "saved.model")
            medbench.export(saved, page := folder / "calculator.html")
            each = [medbench.predict(saved, rows[at : at + 1]) for at in range(len(rows))]
            risks = pd.DataFrame({"predict": pd.concat(each).score_Cirrhosis.to_numpy()})
            shown = in_chromium(folder, [(page, rows)])[0], in_firefox(folder, page, rows)
        for browser, answers in zip(("Chromium", "Firefox"), shown, strict=True):
            risks[browser] = [x["risks"].get("Cirrhosis") for x in answers]
        print(model, risks[: len(TYPED)].set_axis([f"{x} {y}" for x, y in TYPED]), sep="\n")
        print(f"Greatest difference: {(risks.max(axis=1) - risks.min(axis=1)).max():.1g}\n")
