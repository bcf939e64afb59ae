"""The cells of CSV, TSV and xlsx files, as text."""

import csv
import datetime as dt
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from actline.core.errors import ActlineError
from actline.formats.text import NotAnnotations, check_count, check_size, read_text

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"


class Line(NamedTuple):
    """A row that is not empty. `fault` says why it could not be split."""

    origin: str
    cells: list[str]
    fault: str = ""


@dataclass(frozen=True)
class TextSheet:
    """Text split at one delimiter."""

    path: Path
    text: str
    delimiter: str
    quoted: bool = True
    name = ""

    def __iter__(self) -> Iterator[Line]:
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        lines = io.StringIO(self.text)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True, quoting=quoting)
        name = str(self.path)
        while True:
            origin = f"{name}:{reader.line_num + 1}"
            try:
                cells = [_tidy(cell) for cell in next(reader)]
            except StopIteration:
                return
            except csv.Error:
                yield Line(origin, [], 'a quotation mark is left open. Close it, and double any inside a cell ("").')
            else:
                if any(cells):
                    yield Line(origin, cells)


@dataclass(frozen=True)
class WorkSheet:
    """A sheet of a workbook."""

    name: str
    lines: list[Line]
    delimiter = ""

    def __iter__(self) -> Iterator[Line]:
        return iter(self.lines)


Sheet = TextSheet | WorkSheet


def _tidy(cell: str) -> str:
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


def read_sheets(path: Path) -> list[Sheet]:
    """Returns a workbook's visible sheets, or a text file once for each delimiter that it might use."""
    return _workbook(path) if is_workbook(path) else text_sheets(path, read_text(path))


def text_sheets(path: Path, text: str) -> list[Sheet]:
    check_count(path, text.count("\n") - 1)
    return [TextSheet(path, text, delimiter) for delimiter in "\t;,| " if delimiter in text or delimiter == ","]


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
        raise NotAnnotations(f"{path} cannot be read as an xlsx workbook. Save it as .xlsx or CSV.") from error


def _worksheet(path: Path, sheet: Any) -> WorkSheet:
    sheet.reset_dimensions()  # some programs state too small a size
    lines = []
    for number, row in enumerate(sheet.iter_rows(), 1):
        check_count(path, number - 1)
        if any(cells := [_shown(cell) for cell in row]):
            lines.append(Line(f"{path}:{sheet.title}:{number}", cells))
    return WorkSheet(sheet.title, lines)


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
    return "" if value is None else _tidy(str(value))
