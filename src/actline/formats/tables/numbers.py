"""Large tables that hold only numbers, read at NumPy's speed."""

import io
import itertools
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.formats.tables.sheets import Line, Sheet, TextSheet


def numbers_after(sheet: Sheet, header: Line, columns: Sequence[int]) -> Floats:
    """Returns some columns of the rows that follow a header. An empty cell is NaN."""
    if isinstance(sheet, TextSheet):
        mark = sheet.delimiter
        body = sheet.text.split("\n", header.number)[-1]
        body = body if mark == "," else body.replace(",", ".")
        for gap in (mark + mark, mark + mark, mark + "\n"):
            body = body.replace(gap, f"{gap[0]}nan{gap[1]}")
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # the slow way names the line at fault
            return np.loadtxt(io.StringIO(body), delimiter=mark, usecols=columns, quotechar='"', ndmin=2)
    lines = itertools.dropwhile(lambda line: line != header, sheet)
    rows = [[_number(line, column) for column in columns] for line in itertools.islice(lines, 1, None)]
    return np.array(rows).reshape(-1, len(columns))


def _number(line: Line, column: int) -> float:
    if line.fault:
        raise ActlineError(f"{line.origin}: {line.fault}")
    cell = line.cells[column] if column < len(line.cells) else ""
    try:
        return float(cell.replace(",", ".") or "nan")
    except ValueError:
        raise ActlineError(f"{line.origin}: '{cell[:60]}' is not a number. Export the file again.") from None
