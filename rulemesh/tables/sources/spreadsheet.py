"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from rulemesh.errors import TableError
from rulemesh.tables.header import check_width
from rulemesh.tables.settings import TableSettings
from rulemesh.tables.sources.batches import (
    BATCH_ROWS,
    HEAD_ROWS,
    Batch,
    Source,
    header_place,
    text_array,
    without_filler,
)
from rulemesh.tables.spelling import cell_text


def open_spreadsheet(path: Path, name: str, settings: TableSettings) -> Source:
    try:
        with path.open("rb") as file:
            sheet = _sheet(CalamineWorkbook.from_filelike(file), name, settings.sheet)
    except CalamineError as error:
        raise TableError(f"{name} cannot be read as a workbook: {error}. Save it again, without a password.") from None
    check_width(name, sheet.width)
    rows = sheet.iter_rows() if sheet.height else iter(())
    head = list(islice(rows, HEAD_ROWS))
    texts = [[cell_text(value) for value in row] for row in head]
    place = settings.header_row - 1 if settings.header_row else header_place(texts)
    if place is None or place >= len(head):
        raise TableError(f"{name} is empty.", "its table is empty")
    return Source(name, texts[place], without_filler(name, _batches(chain(head[place + 1 :], rows), place + 2)))


def _sheet(book: CalamineWorkbook, name: str, wanted: str | None) -> CalamineSheet:
    """The one that is named, or the only one that holds a table of any size."""
    if wanted is not None:
        if wanted not in book.sheet_names:
            raise TableError(
                f"{name} has no sheet {wanted!r}. Its sheets are {', '.join(map(repr, book.sheet_names))}."
            )
        return book.get_sheet_by_name(wanted)
    shown = [
        about.name
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    sheets = [book.get_sheet_by_name(title) for title in shown or book.sheet_names]
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    rivals = [sheet.name for sheet in sheets if sheet.height > 2 and sheet.width > max(1, largest.width / 2)]
    if len(rivals) > 1:
        raise TableError(
            f"{name} has tables on the sheets {', '.join(map(repr, rivals))}. "
            "Name one as `sheet` in the table's settings, or save it as a file of its own."
        )
    return largest


def _batches(rows: Iterator[list[Any]], first: int) -> Iterator[Batch]:
    while block := list(islice(rows, BATCH_ROWS)):
        yield Batch([text_array(values) for values in zip(*block, strict=True)], first + np.arange(len(block)))
        first += len(block)
