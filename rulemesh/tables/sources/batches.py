"""What every source gives: its column names, and its rows a batch at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemesh.errors import TableError
from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.fuzzy.missing import MISSING_WORDS
from rulemesh.tables import screening
from rulemesh.tables.arrow import from_numpy, from_texts, to_numpy
from rulemesh.tables.cells import Cells, Spelled
from rulemesh.tables.spelling import Mark, cell_text, is_number, tidy

BATCH_ROWS = 20_000
HEAD_ROWS = 200
"""How many rows are looked at to find the header, the separator and the decimal mark."""

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe:?|gesamt:?", re.IGNORECASE)
_USUAL_MISSING = from_texts([spell(word) for word in MISSING_WORDS for spell in (str.lower, str.upper)])
_NAN_TEXT, _NAN = from_texts(["nan"])[0], from_numpy(np.array([np.nan]))[0]


@dataclass(frozen=True, eq=False)
class Batch:
    columns: list[Any]
    """Arrow arrays."""
    rows: Ints
    """The number by which the owner finds each row."""

    def take(self, places: Ints) -> "Batch":
        return Batch([column.take(from_numpy(places)) for column in self.columns], self.rows[places])


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    header: list[str]
    batches: Iterator[Batch]
    mark: Mark | None = "."
    remarks: tuple[str, ...] = ()


def header_place(rows: Sequence[Sequence[str]]) -> int | None:
    """Which row names the columns. Titles, notes and names of groups above it fill fewer cells."""
    filled = [[cell for cell in map(tidy, row) if cell] for row in rows]
    widest = max(map(len, filled), default=0)
    wide = [
        place for place, cells in enumerate(filled) if len(cells) > widest / 2 or _heads_an_index(rows[place], widest)
    ]
    if wide and _heads_an_index(rows[wide[0]], widest):
        return wide[0]
    for place in wide[1:10]:
        names = set(filled[place])
        below = {cell for cells in filled[place + 1 :] for cell in cells}
        fuller = len(names) > len(filled[wide[0]]) or (len(names) == widest == 2 and _heads_numbers(rows[place:]))
        if fuller and below and not names & below and not any(map(is_number, names)):
            return place
    return wide[0] if wide else None


def _heads_numbers(rows: Sequence[Sequence[str]]) -> bool:
    """A line such as "Exported:,Monday" is as wide as a table of two columns, but no column of numbers follows it."""
    columns = zip(*(map(tidy, row) for row in rows if len(row) > 1), strict=False)
    return any(
        name[:1].isalpha()
        and name.lower() not in MISSING_WORDS
        and any(map(is_number, cells))
        and all(is_number(cell) or cell.lower() in MISSING_WORDS for cell in cells)
        for name, *cells in columns
    )


def _heads_an_index(row: Sequence[str], width: int) -> bool:
    """R and pandas write row names in a first column that has no name."""
    return len(row) == width > 1 and not tidy(row[0]) and all(map(tidy, row[1:]))


def text_array(values: Sequence[object]) -> Any:
    """Python values as text, since a later batch of the same column may hold another type."""
    if set(map(type, values)) == {float} and np.abs(numbers := np.array(values)).max() < 1e10:
        return from_numpy(numbers).cast(pa.string())  # from there on, Arrow would write an exponent
    return from_texts(list(map(cell_text, values)))


def without_filler(source: str, batches: Iterator[Batch]) -> Iterator[Batch]:
    """A sheet's rows, less the empty ones and a line of dashes under the header."""
    last = None
    for batch in batches:
        empty = np.arange(len(batch.rows))
        for column in batch.columns:
            if len(empty):
                cells = column if len(empty) == len(column) else column.take(from_numpy(empty))
                empty = empty[to_numpy(pc.binary_length(pc.utf8_trim_whitespace(cells))) == 0]
        kept = np.ones(len(batch.rows), bool)
        kept[empty] = False
        if last is None and len(kept) and not any(column[0].as_py().strip(" -") for column in batch.columns):
            kept[0] = False
        if kept.any():
            if last:
                yield last
            last = batch if kept.all() else batch.take(np.flatnonzero(kept))
    if last:
        _refuse_totals(source, last)
        yield last


def _refuse_totals(source: str, batch: Batch) -> None:
    """A label that no other row has, followed by nothing but numbers."""
    filled = [(column, cell) for column in batch.columns if (cell := column[-1].as_py()).strip()]
    if filled and _TOTAL.fullmatch(label := tidy(filled[0][1])):
        column, cell = filled[0]
        if all(is_number(tidy(other)) for _, other in filled[1:]) and column.to_pylist().count(cell) == 1:
            raise TableError(f"{source}, row {batch.rows[-1]}: {label!r} looks like a row of totals. Delete that row.")


def cells_of(column: Any, mark: Mark | None, as_words: bool = False) -> Cells | str:
    """An Arrow column's cells, or why a column of its type is of no use. `as_words` keeps the spelling of numbers."""
    kind = column.type
    if pa.types.is_temporal(kind):
        return screening.DATE
    if pa.types.is_nested(kind) or _is_bytes(kind):
        return screening.COMPOUND
    if pa.types.is_integer(kind) or pa.types.is_float64(kind) or pa.types.is_null(kind):
        return _floats(column.cast(pa.float64(), safe=False))
    text = column.cast(pa.string())
    if not (as_words or pa.types.is_dictionary(kind)) and (values := _plain_numbers(text, mark)) is not None:
        return values
    coded = pa.chunked_array([text]) if isinstance(text, pa.Array) else text
    coded = coded.dictionary_encode(null_encoding="encode").combine_chunks()
    texts = [text or "" for text in coded.dictionary.to_pylist()]
    return Spelled(to_numpy(coded.indices), texts, pa.types.is_dictionary(kind))


def _is_bytes(kind: Any) -> bool:
    """A UUID is a type of its own that is stored as bytes."""
    stored = kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind
    tests = pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary, pa.types.is_binary_view
    return any(test(stored) for test in tests)


def _floats(column: Any) -> Floats:
    values: Floats = to_numpy(pc.coalesce(column, _NAN) if column.null_count else column)
    return values


def _plain_numbers(text: Any, mark: Mark | None) -> Floats | None:
    """The fast way through a column that holds nothing but bare numbers and the usual words for missing."""
    if mark != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    if (values := _cast(text)) is not None:
        return values
    text = pc.utf8_trim_whitespace(text)
    return _cast(pc.if_else(pc.is_in(text, _USUAL_MISSING), _NAN_TEXT, text))


def _cast(text: Any) -> Floats | None:
    try:
        text[:HEAD_ROWS].cast(pa.float64())  # Arrow goes on to the end of a column after a cast has failed
        return _floats(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
