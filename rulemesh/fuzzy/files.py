"""A model on disk."""

import json
import secrets
from pathlib import Path

from pydantic import ValidationError

from rulemesh.errors import InputError
from rulemesh.fuzzy.frozen import first_fault
from rulemesh.fuzzy.model import Model

LARGEST_FILE = 20_000_000


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a failure or Ctrl-C leaves the old one as it was."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        path.write_text(text, "utf-8")
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        draft.write_text(text, "utf-8")
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def save_model(model: Model, path: Path) -> None:
    write_whole(path, model.model_dump_json(indent=1, exclude_none=True) + "\n")


def load_model(path: Path) -> Model:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is not a Rulemesh model: it is larger than {LARGEST_FILE // 10**6} MB.")
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a Rulemesh model: it is not JSON.") from error
    if not isinstance(stored, dict) or stored.get("format") != "rulemesh-model":
        raise InputError(f"{path} is not a Rulemesh model.")
    if stored.get("version") != 1:
        raise InputError(f"{path} has format version {stored.get('version')}, which needs a newer Rulemesh.")
    try:
        return Model.model_validate(stored)
    except ValidationError as error:
        raise InputError(f"{path} is a damaged model: {first_fault(error)}.") from error
