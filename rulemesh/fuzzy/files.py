"""A model on disk."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from rulemesh.errors import InputError
from rulemesh.fuzzy.formats.text import from_text
from rulemesh.fuzzy.frozen import first_fault
from rulemesh.fuzzy.model import Model
from rulemesh.fuzzy.names import printable

LARGEST_FILE = 20_000_000


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` in one step, so that a failure or Ctrl-C leaves the old one as it was."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def to_json(model: Model) -> str:
    return model.model_dump_json(indent=1, exclude_none=True) + "\n"


def save_model(model: Model, path: Path) -> None:
    write_whole(path, to_json(model))


def load_model(path: Path) -> Model:
    with path.open("rb") as file:
        return parse_model(file.read(LARGEST_FILE + 1), str(path))


def parse_model(content: bytes, source: str) -> Model:
    """From JSON, or from the rule text that `export` writes."""
    if len(content) > LARGEST_FILE:
        raise InputError(f"{source} is not a Rulemesh model: it is larger than {LARGEST_FILE // 10**6} MB.")
    try:
        text = content.decode(json.detect_encoding(content))  # PowerShell's `>` writes UTF-16
    except UnicodeDecodeError:
        raise InputError(f"{source} is not a Rulemesh model: it is not UTF-8 text.") from None
    return _from_json(text, source) if text.lstrip().startswith("{") else from_text(text, source)


def _from_json(text: str, source: str) -> Model:
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is a damaged model: it is not valid JSON ({error}).") from error
    if stored.get("format") != "rulemesh-model":
        raise InputError(f"{source} is not a Rulemesh model.")
    if stored.get("version") != 1:
        raise InputError(f"{source} has format version {stored.get('version')!r}, which needs a newer Rulemesh.")
    try:
        return Model.model_validate(stored)
    except ValidationError as error:
        raise InputError(printable(f"{source} is a damaged model: {first_fault(error)}.")) from error
