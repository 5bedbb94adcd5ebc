"""What the commands that take a finished model share."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rulemesh.errors import InputError

if TYPE_CHECKING:
    from rulemesh.fuzzy.model import Model

model_argument = click.argument("model_name", metavar="MODEL")
threshold_option = click.option(
    "--threshold",
    metavar="CLASS=P",
    help="With two classes: choose CLASS when its probability is at least P, such as disease=0.3.",
)


def chosen_model(name: str, config: Path | None, threshold: str | None = None) -> "Model":
    """The model in a file or, with a user's settings, the mediator's model of that name."""
    from rulemesh.fuzzy.changes import with_threshold
    from rulemesh.fuzzy.files import load_model

    if config is None or Path(name).is_file():
        model = load_model(Path(name))
    else:
        from rulemesh.deploy.client import Client

        with Client(config) as client:
            model = client.model(name)
    return model if threshold is None else with_threshold(model, *threshold_of(threshold))


def threshold_of(text: str) -> tuple[str, float]:
    label, _, least = text.rpartition("=")
    with suppress(ValueError):
        if label and 0 < float(least) < 1:
            return label, float(least)
    raise InputError("--threshold takes a class and a probability between 0 and 1, such as 'disease=0.3'.")
