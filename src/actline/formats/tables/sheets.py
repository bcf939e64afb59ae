"""The cells of CSV, TSV and xlsx files, as text."""

import csv
import datetime as dt
import io
import itertools
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from actline.core.errors import ActlineError
from actline.formats.text import MAX_ROWS, NotAnnotations, check_count, check_size, read_text

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
_OPEN_QUOTE = 'a quotation mark is left open. Close it, and double any inside a cell ("").'
_ROWS_AT_ONCE, _CHARACTERS_AT_ONCE = 500, 100_000
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"


class Line(NamedTuple):
    """A row that is not empty. `fault` says why it could not be split."""

    origin: str
    cells: list[str]
    fault: str = ""

    @property
    def number(self) -> int:
        return int(self.origin.rpartition(":")[2])


@dataclass(frozen=True)
class Body:
    """The rows under a header, by column. An empty row is not among them.

    Attributes:
        numbers: Each row's line.
        faults: By line: why it could not be split, or that it has more cells than the header.
    """

    numbers: list[int]
    columns: list[list[str]]
    faults: dict[int, str]


@dataclass(frozen=True)
class Sheet:
    """A sheet of a workbook, which has a `name`, or a text that is split at one `delimiter`."""

    path: Path
    name: str = ""
    delimiter: str = ""

    def _split(self) -> Iterator[tuple[int, list[str] | None]]:
        """Yields each line's number and its raw cells, or None if it cannot be split."""
        raise NotImplementedError

    @property
    def place(self) -> str:
        return f"{self.path}:{self.name}" if self.name else str(self.path)

    def __iter__(self) -> Iterator[Line]:
        place = self.place
        for number, raw in self._split():
            if raw is None:
                yield Line(f"{place}:{number}", [], _OPEN_QUOTE)
            elif any(cells := list(map(tidy_text, raw))):
                yield Line(f"{place}:{number}", cells)

    def body(self, after: int, width: int) -> Body:
        """Returns so many columns of the lines after one. It is much faster than going through them."""
        body = Body([], [[] for _ in range(width)], {})
        lines = itertools.dropwhile(lambda line: line[0] <= after, self._split())
        while chunk := list(itertools.islice(lines, _ROWS_AT_ONCE)):
            rows = [raw if raw and len(raw) == width else self._fitted(n, raw, width, body.faults) for n, raw in chunk]
            columns = [self._tidied(column) for column in zip(*rows, strict=True)]
            is_filled = list(map(any, zip(*columns, strict=True)))
            body.numbers.extend(itertools.compress((number for number, _ in chunk), is_filled))
            for whole, part in zip(body.columns, columns, strict=True):
                whole.extend(itertools.compress(part, is_filled))
        return body

    def _fitted(self, number: int, raw: list[str] | None, width: int, faults: dict[int, str]) -> list[str]:
        if raw is None:
            faults[number] = _OPEN_QUOTE
        elif self.delimiter and any(map(tidy_text, raw[width:])):
            faults[number] = (
                f"more cells than the header's {width}. Put a cell with '{self.delimiter}' in it in quotes."
            )
        return [*(raw or []), *[""] * width][:width]

    def _tidied(self, cells: Sequence[str]) -> list[str]:
        """Equal cells become one object, and lose the apostrophe that keeps a spreadsheet from running them."""
        distinct = dict.fromkeys(cells)
        if (whole := "".join(distinct)).isascii() and "'" not in whole:
            tidied = dict(zip(distinct, map(str.strip, distinct), strict=True))
        else:
            tidied = {cell: self.unguarded(tidy_text(cell)) for cell in distinct}
        return list(map(tidied.__getitem__, cells))

    def unguarded(self, cell: str) -> str:
        return cell[1:] if self.delimiter and cell[:1] == "'" and FORMULA.match(cell) else cell


@dataclass(frozen=True)
class TextSheet(Sheet):
    text: str = ""
    quoted: bool = True

    def _split(self) -> Iterator[tuple[int, list[str] | None]]:
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(
            self._lines(), delimiter=self.delimiter, skipinitialspace=True, strict=True, quoting=quoting
        )
        while True:
            number = reader.line_num + 1
            try:
                yield number, next(reader)
            except StopIteration:
                return
            except csv.Error:
                yield number, None

    def _lines(self) -> Iterator[str]:
        """Goes a block at a time, because most readers look only at the first lines."""
        start = 0
        while start < len(self.text):
            end = self.text.find("\n", start + _CHARACTERS_AT_ONCE) + 1 or len(self.text)
            yield from io.StringIO(self.text[start:end])
            start = end


@dataclass(frozen=True)
class WorkSheet(Sheet):
    rows: Sequence[tuple[int, list[str]]] = ()

    def _split(self) -> Iterator[tuple[int, list[str] | None]]:
        return iter(self.rows)


def tidy_text(cell: str) -> str:
    """Removes differences that can't be seen, which would make two labels of one."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\u00a0", " ").replace("\u202f", " ").strip(_INVISIBLE + " ")
    return cell.strip()


def is_workbook(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"\xd0\xcf\x11\xe0":
        raise ActlineError(f"{path} is an old or password-protected Office file. Save it as plain .xlsx or CSV.")
    return start == b"PK\x03\x04"


def read_sheets(path: Path, encoding: str | None = None) -> list[Sheet]:
    """Returns a workbook's visible sheets, or a text file once for each delimiter that it might use."""
    return _workbook(path) if is_workbook(path) else text_sheets(path, read_text(path, encoding))


def text_sheets(path: Path, text: str) -> list[Sheet]:
    check_count(path, text.count("\n") - 1, MAX_ROWS, "rows")
    return [TextSheet(path, "", delimiter, text) for delimiter in "\t;,| " if delimiter in text or delimiter == ","]


def _workbook(path: Path) -> list[Sheet]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return [_worksheet(path, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except ActlineError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise NotAnnotations(
            f"{path} is no xlsx workbook, CVAT export or Datavyu file. Save it as .xlsx or CSV."
        ) from error


def _worksheet(path: Path, sheet: Any) -> WorkSheet:
    sheet.reset_dimensions()  # some programs state too small a size
    rows = []
    for number, row in enumerate(sheet.iter_rows(), 1):
        check_count(path, number - 1, MAX_ROWS, "rows")
        if any(cells := [_shown(cell) for cell in row]):
            rows.append((number, cells))
    return WorkSheet(path, sheet.title, rows=rows)


def _shown(cell: Any) -> str:
    """Returns a cell as its author sees it, but with every decimal."""
    value = cell.value
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date.min, value) - dt.datetime.min
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        hours_and_minutes = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        # Excel takes a typed 1:30 for hours and minutes, and shows it as typed.
        if not seconds and "s" not in cell.number_format.lower():
            return hours_and_minutes
        return f"{hours_and_minutes}:{seconds:06.3f}".removesuffix(".000")
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else repr(value)
    return "" if value is None else tidy_text(str(value))
