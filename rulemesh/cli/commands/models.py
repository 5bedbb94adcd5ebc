"""`rulemesh models`: the models that a mediator keeps."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rulemesh.cli.options import config_option, json_option, out_option
from rulemesh.cli.results import check_out, save, show_json, show_table, when

if TYPE_CHECKING:
    from rulemesh.contents.service import ModelEntry


@click.command()
@click.argument("name", required=False)
@config_option
@out_option
@json_option
def command(name: str | None, config: Path, out: Path | None, as_json: bool) -> None:
    """List a federation's models, or fetch the one called NAME."""
    from rulemesh.deploy.client import Client
    from rulemesh.fuzzy.files import to_json
    from rulemesh.fuzzy.wording import model_words

    if name is None and out:
        raise click.UsageError("Name the model to save. `rulemesh models` lists them.")
    check_out(out, [config])
    with Client(config) as client:
        if name is None:
            return _show(client.models(), as_json)
        model = client.model(name)
    save(model, out)
    return click.echo(to_json(model).rstrip() if as_json else model_words(model))


def _show(models: "tuple[ModelEntry, ...]", as_json: bool) -> None:
    if as_json:
        return show_json([entry.model_dump(mode="json") for entry in models])
    if not models:
        return click.echo("The mediator has no models yet. `rulemesh train` learns one.", err=True)
    rows = [
        (entry.name, when(entry.created), entry.user, entry.target, entry.learner, entry.rules, len(entry.sites))
        for entry in models
    ]
    return show_table(("model", "learnt", "user", "target", "learner", "rules", "sites"), rows)
