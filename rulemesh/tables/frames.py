"""A pandas DataFrame as a table. Its text is read as a file's would be, and its floats are not copied."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rulemesh.fuzzy.columns import Column
from rulemesh.fuzzy.vocabulary import Vocabulary
from rulemesh.tables import screening
from rulemesh.tables.cells import Cells, Origin, Spelled
from rulemesh.tables.header import Header
from rulemesh.tables.settings import TableSettings
from rulemesh.tables.spelling import cell_text
from rulemesh.tables.table import Table


def table_from_frame(frame: pd.DataFrame, source: str = "the table", settings: TableSettings | None = None) -> Table:
    """Messages count rows from 0, as `iloc` does."""
    header = Header(source, list(map(str, frame.columns)), settings or TableSettings())
    return header.table(partial(_fetch, frame), Origin(source, range(len(frame))))


def columns_from_frame(frame: pd.DataFrame, header: Header, vocabulary: Vocabulary) -> dict[str, Column]:
    return header.columns(partial(_fetch, frame), Origin(header.source, range(len(frame))), vocabulary)


def _fetch(frame: pd.DataFrame, place: int) -> Cells | str:
    return series_cells(frame[frame.columns[place]] if frame.columns.is_unique else frame.iloc[:, place])


def series_cells(series: "pd.Series[Any]") -> Cells | str:
    kind = series.dtype.kind
    if kind in "Mm":
        return screening.DATE
    if series.dtype in (np.float32, np.float64):
        return series.to_numpy()
    if kind in "fiu":
        return series.to_numpy(np.float64, na_value=np.nan)
    codes, values = pd.factorize(series)
    return Spelled(codes, [cell_text(value) for value in values], isinstance(series.dtype, pd.CategoricalDtype))
