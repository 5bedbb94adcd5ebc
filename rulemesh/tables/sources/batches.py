"""What every source gives: its column names, and its rows a batch at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemesh.errors import TableError
from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.missing import MISSING_WORDS
from rulemesh.tables import screening
from rulemesh.tables.cells import Cells, Spelled
from rulemesh.tables.spelling import Mark, cell_text, is_number, tidy

BATCH_ROWS = 20_000
HEAD_ROWS = 200
"""How many rows are looked at to find the header, the separator and the decimal mark."""

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe:?|gesamt:?", re.IGNORECASE)
_USUAL_MISSING = sorted({spell(word) for word in MISSING_WORDS for spell in (str.lower, str.upper)} | {"NaN"})


@dataclass(frozen=True, eq=False)
class Batch:
    columns: list[Any]
    """Arrow arrays."""
    rows: Ints
    """The number by which the owner finds each row."""


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    header: list[str]
    batches: Iterator[Batch]
    mark: Mark | None = "."


def header_place(rows: Sequence[Sequence[str]]) -> int | None:
    """Which row names the columns. Titles, notes and names of groups above it fill fewer cells."""
    filled = [[cell for cell in map(tidy, row) if cell] for row in rows]
    widest = max(map(len, filled), default=0)
    wide = [place for place, cells in enumerate(filled) if len(cells) > widest / 2]
    for place in wide[1:10]:
        names = set(filled[place])
        below = {cell for cells in filled[place + 1 :] for cell in cells}
        if len(names) > len(filled[wide[0]]) and not names & below and not any(map(is_number, names)):
            return place
    return wide[0] if wide else None


def text_array(values: Sequence[object]) -> Any:
    """Python values as text, since a later batch of the same column may hold another type."""
    if set(map(type, values)) <= {int, float, type(None)}:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values).cast(pa.string())
    return pa.array(list(map(cell_text, values)), pa.string())


def without_filler(source: str, batches: Iterator[Batch]) -> Iterator[Batch]:
    """A sheet's rows, less the empty ones and a line of dashes under the header."""
    last = None
    for batch in batches:
        empty = np.arange(len(batch.rows))
        for column in batch.columns:
            if len(empty):
                cells = column if len(empty) == len(column) else column.take(empty)
                empty = empty[np.asarray(pc.binary_length(pc.utf8_trim_whitespace(cells))) == 0]
        kept = np.ones(len(batch.rows), bool)
        kept[empty] = False
        if last is None and len(kept) and not any(column[0].as_py().strip(" -") for column in batch.columns):
            kept[0] = False
        if kept.any():
            last = batch if kept.all() else Batch([column.filter(kept) for column in batch.columns], batch.rows[kept])
            yield last
    if last:
        _refuse_totals(source, last)


def _refuse_totals(source: str, batch: Batch) -> None:
    cells = [(column, text) for column in batch.columns if (text := tidy(column[-1].as_py()))]
    (column, label), figures = cells[0] if cells else (None, ""), [text for _, text in cells[1:]]
    if _TOTAL.fullmatch(label) and all(map(is_number, figures)) and column.to_pylist().count(label) == 1:  # type: ignore[union-attr]
        raise TableError(f"{source}, row {batch.rows[-1]}: {label!r} looks like a row of totals. Delete that row.")


def cells_of(column: Any, mark: Mark | None) -> Cells | str:
    """An Arrow column's cells, or why a column of its type is of no use."""
    kind = column.type
    if pa.types.is_temporal(kind):
        return screening.DATE
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return screening.COMPOUND
    if pa.types.is_integer(kind) or pa.types.is_float64(kind) or pa.types.is_null(kind):
        return _floats(column.cast(pa.float64(), safe=False))
    text = column.cast(pa.string())
    if not pa.types.is_dictionary(kind) and (values := _plain_numbers(text, mark)) is not None:
        return values
    coded = pa.chunked_array([text]) if isinstance(text, pa.Array) else text
    coded = coded.dictionary_encode(null_encoding="encode").combine_chunks()
    texts = [text or "" for text in coded.dictionary.to_pylist()]
    return Spelled(np.asarray(coded.indices), texts, pa.types.is_dictionary(kind))


def _floats(column: Any) -> Floats:
    values: Floats = column.to_numpy(zero_copy_only=False)
    return values


def _plain_numbers(text: Any, mark: Mark | None) -> Floats | None:
    """The fast way through a column that holds nothing but bare numbers and the usual words for missing."""
    if mark != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    with suppress(pa.ArrowInvalid):
        text[:HEAD_ROWS].cast(pa.float64())  # a cast goes on to the end after it has failed
        return _floats(text.cast(pa.float64()))
    text = pc.utf8_trim_whitespace(text)
    text = pc.if_else(pc.is_in(text, pa.array(_USUAL_MISSING)), None, text)
    with suppress(pa.ArrowInvalid):
        text[:HEAD_ROWS].cast(pa.float64())
        return _floats(text.cast(pa.float64()))
    return None
