"""Tables with a header, as people save them: any delimiter, a title above, notes below, other column names."""

import csv
import functools
import io
import itertools
import logging
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from actline.errors import ActlineError, Problems
from actline.files import PathLike, write_bytes
from actline.formats.sheets import Line, Sheet, read_sheets
from actline.formats.text import NotAnnotations
from actline.formats.times import parse_number, parse_time

log = logging.getLogger(__name__)

Columns = Mapping[str, Sequence[str]]

_HEADER_WITHIN = 200
# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|count)\b", re.IGNORECASE)
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|\d)")  # not a spreadsheet's error, nor a name such as "#1"
_NOTE = re.compile(r"(?!.*\.[a-zA-Z]\w{1,4}$).*[\s:].*|[-=_*]+", re.DOTALL)


class Row(dict[str, str]):
    """A row's cells by canonical name, and those of other columns by their header in lower case.

    A column that the table lacks gives "". `origin` is "file:line", and `decimal` the likely decimal mark.
    """

    __slots__ = ("decimal", "origin")
    origin: str
    decimal: str | None

    def __missing__(self, name: str) -> str:
        return ""

    def number(self, name: str) -> float | None:
        """Returns a cell's number, or the seconds in a time such as 1:30. An empty cell gives None."""
        try:
            value = parse_number(self[name], self.decimal)
            value = parse_time(self[name], self.decimal) if value is None else value
        except ActlineError as error:
            raise ActlineError(f"{self.origin}: {error}") from error
        if value is None and self[name]:
            raise ActlineError(f"{self.origin}: {name} is '{self[name]}'. Write a number.")
        return value


@dataclass(frozen=True)
class Table:
    """Rows, each column's header as it was written, and the sheet's name in a workbook."""

    rows: list[Row]
    headers: dict[str, str]
    name: str = ""


def header_key(header: str) -> str:
    """Returns what is left of a header without case, spaces and punctuation: "Start (s)" gives "starts"."""
    return re.sub(r"[\W_]", "", header.casefold())


def read_table(path: PathLike, columns: Columns, required: Sequence[str]) -> list[Row]:
    """Reads the rows of a CSV, TSV or xlsx file; of a workbook, those of every sheet that has the header.

    Args:
        path: The file.
        columns: The other headers that each canonical name may have, best first. Case and punctuation are ignored.
        required: The canonical names that the header must have. Their cells may still be empty.
    """
    sheets = read_sheets(Path(path))
    tables = find_tables(sheets, columns, required)
    if not tables:
        raise missing_header(path, sheets, columns, required)
    return [row for table in tables for row in table.rows]


def find_tables(
    sheets: Sequence[Sheet], columns: Columns, required: Sequence[str], *, exact: bool = False
) -> list[Table]:
    """Returns the table of each sheet that has the required headers. With `exact`, only the listed aliases count."""
    found = [(sheet, *header) for sheet in sheets if (header := _best_header(sheet, columns, required, exact))]
    found = [(sheet, index, places) for sheet, index, places in found if places.keys() >= set(required)]
    if found and found[0][0].delimiter:  # one text, split in several ways
        found = [max(found, key=lambda fit: (fit[0].delimiter != " ", len(fit[2])))]
    return [_table(sheet, index, places, required) for sheet, index, places in found]


def missing_header(path: PathLike, sheets: Sequence[Sheet], columns: Columns, required: Sequence[str]) -> ActlineError:
    """Returns the error that says which columns the likeliest header lacks."""
    fits = [(sheet, *header) for sheet in sheets if (header := _best_header(sheet, columns, required))]
    if not fits:
        return NotAnnotations(f"{path} has no header that names the columns {', '.join(required)}. Add one.")
    sheet, index, places = max(fits, key=lambda fit: (fit[0].delimiter != " ", len(fit[2])))
    line = next(itertools.islice(sheet, index, None))
    missing = [name for name in required if name not in places]
    kind = ActlineError if 2 * len(missing) < len(required) else NotAnnotations
    return kind(
        f"{line.origin}: no column is called {' or '.join(missing)}; the header has "
        f"{', '.join(filter(None, line.cells))[:300]}. Rename the right one, or add it."
    )


def _best_header(
    sheet: Sheet, columns: Columns, required: Sequence[str], exact: bool = False
) -> tuple[int, dict[str, int]] | None:
    """Returns the first row with the most required names, and the place of each canonical column in it."""
    ranks = {name: dict(_ranks(tuple(aliases))) for name, aliases in columns.items()}
    for name in [] if exact else [*columns, *required]:
        ranks.setdefault(name, {}).setdefault(header_key(name), 1)
    best, most = None, 0
    for index, line in enumerate(itertools.islice(sheet, _HEADER_WITHIN)):
        keys = [header_key(cell) for cell in line.cells]
        places: dict[str, int] = {}
        for name, rank in ranks.items():
            if fits := [(rank[key], -i) for i, key in enumerate(keys) if key in rank and i not in places.values()]:
                places[name] = -max(fits)[1]
        if (count := sum(name in places for name in required or ranks)) > most:
            best, most = (index, places), count
            if count >= len(required):
                break
    return best


@functools.lru_cache(64)
def _ranks(aliases: tuple[str, ...]) -> dict[str, int]:
    return {header_key(alias): -i for i, alias in enumerate(aliases)}


def _table(sheet: Sheet, index: int, places: dict[str, int], required: Sequence[str]) -> Table:
    header, *lines = itertools.islice(sheet, index, None)
    keys = [header_key(cell) for cell in header.cells]
    others = {cell.casefold(): i for i, cell in enumerate(header.cells) if keys[i] and i not in places.values()}
    needed = [places[name] for name in required]
    lines = [line for line in _without_notes(lines, needed) if line.cells != header.cells]  # joined files
    problems = [
        f"{header.origin}: two columns are called '{header.cells[i]}'. Rename one."
        for i in places.values()
        for j, key in enumerate(keys)
        if j != i and key == keys[i] and any(line.cells[i : i + 1] != line.cells[j : j + 1] for line in lines)
    ]
    places = others | places
    rows = []
    for origin, cells, fault in lines:
        if sheet.delimiter and any(cells[len(keys) :]):
            fault = f"more cells than the header's {len(keys)}. Put a cell with '{sheet.delimiter}' in it in quotes."
        if fault:
            problems.append(f"{origin}: {fault}")
        rows.append(make_row(origin, cells, places, sheet))
    if problems:
        raise Problems(problems)
    return Table(rows, {name: header.cells[i] for name, i in places.items()}, sheet.name)


def make_row(origin: str, cells: Sequence[str], places: Mapping[str, int], sheet: Sheet) -> Row:
    """Names a line's cells, and takes off the apostrophes that keep a spreadsheet from running them."""
    row = Row({name: cells[i] if i < len(cells) else "" for name, i in places.items()})
    for name, cell in row.items():
        if sheet.delimiter and cell[:1] == "'" and _FORMULA.match(cell):
            row[name] = cell[1:]
    row.origin, row.decimal = origin, "," if sheet.delimiter == ";" else None
    return row


def _without_notes(lines: list[Line], needed: Sequence[int]) -> list[Line]:
    """Leaves out comments, totals, and notes under the table. A row with all its required cells always stays."""
    whole = [all(i < len(line.cells) and line.cells[i] for i in needed) for line in lines]
    last = max((i for i, complete in enumerate(whole) if complete), default=-1)
    kept = []
    for i, line in enumerate(lines):
        filled = [] if whole[i] else [cell for cell in line.cells if cell]
        footer = i > last and filled and line.cells[0] and len(filled) == 1 and _NOTE.fullmatch(filled[0])
        if filled and (_COMMENT.match(filled[0]) or _TOTAL.fullmatch(filled[0].rstrip(":")) or footer):
            log.warning("%s: '%s' is taken for a note, and left out.", line.origin, filled[0][:60])
        else:
            kept.append(line)
    return kept


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes CSV, or TSV or xlsx by the suffix. Text stays text in a spreadsheet, and None is an empty cell."""
    write_bytes(path, table_bytes(header, rows, Path(path).suffix.lower()))


def table_bytes(header: Sequence[str], rows: Iterable[Sequence[object]], suffix: str) -> bytes:
    """Returns the content of a table's file with this suffix."""
    lines = itertools.chain([header], rows)
    if suffix == ".xlsx":
        return _workbook_bytes(lines)
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter="\t" if suffix == ".tsv" else ",", lineterminator="\n")
    writer.writerows([f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in line] for line in lines)
    text = buffer.getvalue()
    # Excel needs the byte-order mark to see UTF-8; plain ASCII goes without, which suits scripts.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _workbook_bytes(lines: Iterable[Sequence[object]]) -> bytes:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def text(value: str) -> object:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for line in lines:
        sheet.append([text(value) if isinstance(value, str) else value for value in line])
    buffer = io.BytesIO()
    book.save(buffer)
    # Without the time of saving, the same rows always give the same bytes.
    undated = io.BytesIO()
    with zipfile.ZipFile(buffer) as saved, zipfile.ZipFile(undated, "w") as archive:
        for name in saved.namelist():
            data = saved.read(name)
            data = re.sub(rb">\d{4}-[\d:TZ-]+<", b">1980-01-01T00:00:00Z<", data) if name.endswith("core.xml") else data
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return undated.getvalue()
