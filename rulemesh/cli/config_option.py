"""The option by which a command is told whose settings to use."""

from functools import partial
from pathlib import Path

import click

_option = partial(
    click.option,
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="RULEMESH_CONFIG",
    show_envvar=True,
    help="This party's settings, as `rulemesh init` wrote them.",
)
config_option = _option(required=True)
optional_config = _option()
