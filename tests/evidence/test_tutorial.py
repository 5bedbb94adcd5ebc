import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from rulemesh.fuzzy.files import load_model

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorials_commands_run_as_written_and_print_what_it_shows(tmp_path):
    """A `text` block quotes lines from the output of the `sh` block before it, with ... for what it leaves out."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    page, printed = TUTORIAL.read_text("utf-8"), ""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.M | re.S):
        if language == "sh":
            printed = subprocess.check_output(["sh", "-ec", block], cwd=tmp_path, env=environment, text=True)
        else:
            for line in block.splitlines():
                assert re.search(".*".join(map(re.escape, line.split("..."))), printed), f"{line}\n\n{printed}"

    for name, rows, malignant in re.findall(r"^\| `(.*?)`.*?\| (\d+) \| (\d+) \|", page, re.M):
        diagnoses = pd.read_csv(tmp_path / name).diagnosis
        assert (len(diagnoses), sum(diagnoses == "malignant")) == (int(rows), int(malignant))
    classified = pd.read_csv(tmp_path / "classified.csv")
    accuracy = json.loads((tmp_path / "evidence.json").read_text())["overall"]["accuracy"]["value"]
    assert accuracy == pytest.approx((classified.prediction == classified.diagnosis).mean(), abs=1e-4)
    assert accuracy > 0.9
    assert load_model(tmp_path / "model.json").digest() in (tmp_path / "report.html").read_text("utf-8")
