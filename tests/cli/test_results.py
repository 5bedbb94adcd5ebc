from pathlib import Path

import pytest
from click.testing import CliRunner

from rulemesh.cli.main import main
from rulemesh.fuzzy.files import save_model
from tests.evidence.clinic_model import VOTE
from tests.made_up import clinic


@pytest.mark.parametrize("command", ["show model.json", "export model.json --to sql", "classify model.json rows.csv"])
def test_the_settings_in_use_are_not_overwritten(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    save_model(VOTE, Path("model.json"))
    clinic().to_csv("rows.csv", index=False)
    Path("user.toml").write_text("mine")
    result = CliRunner().invoke(main, [*command.split(), "--config", "user.toml", "--out", "user.toml"])
    assert "Will not overwrite" in result.stderr
    assert Path("user.toml").read_text() == "mine"
