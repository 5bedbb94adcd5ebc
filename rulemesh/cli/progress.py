"""A task's progress on standard error, and its result on standard output."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rulemesh.errors import InputError
from rulemesh.fuzzy.names import printable

if TYPE_CHECKING:
    from rulemesh.contents.rounds import Progress, Result
    from rulemesh.fuzzy.model import Model

_CLEAR_LINE = "\r\x1b[K"


def warn(message: str) -> None:
    click.echo(f"{click.style('Note:', fg='yellow')} {printable(message)}", err=True)


@contextmanager
def show_progress(findings: bool = True) -> Iterator[Callable[["Progress"], None]]:
    """On a terminal each step replaces the last, and warnings stay. Leave out the `findings` if they are the result."""
    clear = _CLEAR_LINE if sys.stderr.isatty() else ""

    def show(progress: "Progress") -> None:
        click.echo(clear, err=True, nl=False)
        if not progress.warning:
            fit = f" ({progress.fit:.0%} of the uncertainty explained)" if round(progress.fit or 0, 2) else ""
            line = printable(progress.message + fit)
            click.echo(line[: shutil.get_terminal_size().columns - 1] if clear else line, err=True, nl=not clear)
        elif findings or progress.stage != "vocabulary":
            warn(progress.message)

    try:
        yield show
    finally:
        click.echo(clear, err=True, nl=False)


def check_out(out: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Before the work starts, so that none of it is wasted and no input is overwritten."""
    if out is None or (out.exists() and not out.is_file()):
        return
    folder = out.resolve().parent
    if not folder.is_dir():
        raise InputError(f"Cannot write {out}: there is no folder {out.parent}.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {out}: you may not write in {folder}.")
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"Will not overwrite {out}, which is one of the inputs. Choose another name.")


def save(model: "Model", out: Path | None) -> None:
    from rulemesh.fuzzy.files import save_model

    if out:
        save_model(model, out)
        click.echo(f"Saved the model in {printable(str(out))}.", err=True)


def show_result(result: "Result", as_json: bool, **more: Any) -> None:
    """A model's findings have been shown with the progress, and are in its notes."""
    from rulemesh.fuzzy.wording import model_words

    if as_json:
        show_json(more | result.model_dump(mode="json", exclude={"kind"}, exclude_none=True))
    elif result.model:
        click.echo(model_words(result.model, notes=False))
    else:
        click.echo("\n".join(printable(str(finding)) for finding in result.findings) or "The sites' tables agree.")


def show_json(data: object) -> None:
    click.echo(json.dumps(data, indent=1))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def when(seconds: float | None) -> str:
    from datetime import datetime

    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}" if seconds else "never"
