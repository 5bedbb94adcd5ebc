"""Settings files, and what one may say about a table."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from rulemesh.errors import InputError
from rulemesh.fuzzy.frozen import Frozen, Name, first_fault
from rulemesh.fuzzy.names import printable

LARGEST_SETTINGS = 2_000_000
EVERY_COLUMN = "*"
_SLIPS = {
    "^```": "Delete the lines of backticks.",
    "\xa0": "That line has a no-break space; type an ordinary one.",
    "[\u2018\u2019\u201c\u201d]": "That line has curly quotes; type straight ones.",
    r'"[^"]*\\': "Put a path with backslashes in single quotes.",
}

Settings = TypeVar("Settings", bound=BaseModel)


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


SettingsPath: TypeAlias = Annotated[Path, AfterValidator(_beside_the_file)]
"""A path that counts from the folder of the settings file."""
Cell: TypeAlias = Annotated[str, BeforeValidator(lambda cell: str(cell) if isinstance(cell, int | float) else cell)]
"""A value as it stands in a table; a number needs no quotes."""


class TableSettings(Frozen):
    """Where a table is and how to read it. Apart from the keys of `rename`, columns go by their new names."""

    file: SettingsPath | None = None
    sheet: str | None = None
    url: str | None = Field(None, repr=False)
    """An SQLAlchemy URL, in which `${NAME}` stands for an environment variable."""
    table: str | None = None
    query: str | None = None

    separator: str | None = Field(None, pattern=r"^[\t !#-~]$")
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_row: int | None = Field(None, ge=1, le=100)

    rename: dict[str, Name] = Field(default_factory=dict)
    categories: dict[Name, dict[str, Cell]] = Field(default_factory=dict)
    """For a column, what to read in place of each value."""
    missing: dict[Name, tuple[Cell, ...]] = Field(default_factory=dict)
    """For a column, or for `EVERY_COLUMN`, the codes that mean "not measured"."""
    multiply: dict[Name, float] = Field(default_factory=dict)
    """For a column in another unit, the factor that converts it."""
    categorical: tuple[Name, ...] = ()
    """Columns whose numbers are names of categories."""
    real: tuple[Name, ...] = ()
    """Columns whose single value was really measured."""
    leave_out: tuple[Name, ...] = ()
    keep: tuple[Name, ...] = ()
    """Columns to learn from although they look like identifiers, names or dates."""

    @field_validator("url")
    @classmethod
    def _sqlite_beside_the_file(cls, url: str | None, info: ValidationInfo) -> str | None:
        scheme, _, path = (url or "").partition(":///")
        return f"{scheme}:///{_beside_the_file(Path(path), info)}" if scheme == "sqlite" and "$" not in path else url

    @field_validator("encoding")
    @classmethod
    def _exists(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError('no such encoding; usual ones are "utf-8", "cp1252" and "utf-16"') from None
        return encoding

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.file and self.url:
            raise ValueError("give `file` or `url`, not both")
        if bool(self.table) + bool(self.query) != bool(self.url):
            raise ValueError("a database needs `url` and one of `table` and `query`")
        return self

    def columns_named(self) -> set[str]:
        lists = self.categories, self.missing, self.multiply, self.categorical, self.real, self.leave_out, self.keep
        return {name for names in lists for name in names} - {EVERY_COLUMN}


class TableFile(TableSettings):
    """A table's settings in a file of their own, which is accepted wherever a table is."""

    version: Literal[1] = 1


def read_settings(path: Path, kind: type[Settings]) -> Settings:
    """A TOML file as `kind`. Every `SettingsPath` in it counts from the file's folder."""
    try:
        return kind.model_validate(_read_toml(path), context={"folder": path.parent})
    except ValidationError as error:
        raise InputError(printable(f"{path}: {_fault(error, kind)}")) from None


class _SiteFile(Frozen, extra="ignore"):
    """Of a site's settings, only the part about its table."""

    table: TableSettings


def read_table_settings(path: Path) -> TableSettings:
    """From a table's own file, or from the `[table]` section of a site's."""
    if isinstance(_read_toml(path).get("table"), dict):
        return read_settings(path, _SiteFile).table
    return read_settings(path, TableFile)


def _read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > LARGEST_SETTINGS:
        raise InputError(f"{path} is too large for a settings file: the limit is {LARGEST_SETTINGS // 10**6} MB.")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_likely_cause(text, error)}") from None


def _likely_cause(text: str, error: Exception) -> str:
    """The line itself is never quoted, since it may hold a password."""
    number = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    return next((f" {advice}" for sign, advice in _SLIPS.items() if re.search(sign, line)), "")


def _fault(error: ValidationError, kind: type[BaseModel]) -> str:
    """A misspelt key comes first, since it is the cause of the key that then seems to be missing."""
    unknown = next((fault["loc"] for fault in error.errors() if fault["type"] == "extra_forbidden"), None)
    if unknown is None:
        return f"{first_fault(error)}."
    kinds = [kind]
    for step in unknown[:-1]:
        fields = [each.model_fields[str(step)] for each in kinds if step in each.model_fields]
        kinds = [inner for field in fields for inner in _kinds_in(field.annotation)] or kinds
    keys = sorted({key for each in kinds for key in each.model_fields})
    close = difflib.get_close_matches(str(unknown[-1]).lower(), keys, 1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The keys there are {', '.join(keys)}."
    return f"unknown key {'.'.join(map(str, unknown))!r}. {hint}"


def _kinds_in(annotation: Any) -> Iterator[type[BaseModel]]:
    for inner in get_args(annotation):
        yield from _kinds_in(inner)
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
