"""`rulemesh studio` answers a mistake with one plain message, before it serves anything."""

import pytest
from click.testing import CliRunner

from rulemesh.cli.main import main
from tests.made_up import clinic


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--target outcome", "Give either a TABLE"),
        ("clinic.csv --target outcome --user-config user.toml", "needs --config"),
        ("clinic.csv --target outcome --member north", "needs --model"),
        ("clinic.csv --target outcom", "Did you mean 'outcome'?"),
        ("clinic.csv --target outcome --work clinic.csv", "Cannot keep the work"),
        ("clinic.csv --target outcome --work absent/work", "Cannot keep the work"),
        ("clinic.csv --target outcome --model clinic.csv", "not a Rulemesh model"),
    ],
)
def test_a_mistake_is_named_and_the_table_is_untouched(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    clinic().to_csv("clinic.csv", index=False)
    result = CliRunner().invoke(main, ["studio", *arguments.split()])
    assert result.exit_code != 0 and words in result.stderr
    assert (tmp_path / "clinic.csv").read_text() == clinic().to_csv(index=False)
