"""Tables with a header, as people save them: any delimiter, a title above, notes below, other column names."""

import functools
import itertools
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from actline.core.errors import ActlineError, Problems
from actline.core.files import PathLike
from actline.formats.tables.sheets import FORMULA, Line, Sheet, read_sheets
from actline.formats.tables.times import parse_number, parse_time
from actline.formats.text import NotAnnotations

log = logging.getLogger(__name__)

Columns = Mapping[str, Sequence[str]]

_HEADER_WITHIN = 200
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


class _Header(NamedTuple):
    """A row that may be a sheet's header: how many rows come before it, and the place of each canonical column."""

    sheet: Sheet
    rows_before: int
    places: dict[str, int]

    def merit(self) -> tuple[bool, int]:
        return self.sheet.delimiter != " ", len(self.places)


def find_tables(
    sheets: Sequence[Sheet], columns: Columns, required: Sequence[str], *, exact: bool = False
) -> list[Table]:
    """Returns the table of each sheet that has the required headers. With `exact`, only the listed aliases count."""
    candidates = filter(None, (_best_header(sheet, columns, required, exact) for sheet in sheets))
    headers = [header for header in candidates if header.places.keys() >= set(required)]
    if headers and headers[0].sheet.delimiter:  # one text, split in several ways
        headers = [max(headers, key=_Header.merit)]
    return [_table(*header, required) for header in headers]


def missing_header(path: PathLike, sheets: Sequence[Sheet], columns: Columns, required: Sequence[str]) -> ActlineError:
    """Returns the error that says which columns the likeliest header lacks."""
    candidates = filter(None, (_best_header(sheet, columns, required) for sheet in sheets))
    header = max(candidates, key=_Header.merit, default=None)
    if header is None:
        return NotAnnotations(f"{path} has no header that names the columns {', '.join(required)}. Add one.")
    line = next(itertools.islice(header.sheet, header.rows_before, None))
    missing = [name for name in required if name not in header.places]
    kind = ActlineError if 2 * len(missing) < len(required) else NotAnnotations
    return kind(
        f"{line.origin}: no column is called {' or '.join(missing)}; the header has "
        f"{', '.join(filter(None, line.cells))[:300]}. Rename the right one, or add it."
    )


def _best_header(sheet: Sheet, columns: Columns, required: Sequence[str], exact: bool = False) -> _Header | None:
    """Returns the first row with the most required names."""
    ranks = {name: dict(_ranks(tuple(aliases))) for name, aliases in columns.items()}
    for name in [] if exact else [*columns, *required]:
        ranks.setdefault(name, {}).setdefault(header_key(name), 1)
    best = None
    most_found = 0
    for index, line in enumerate(itertools.islice(sheet, _HEADER_WITHIN)):
        keys = [header_key(cell) for cell in line.cells]
        places: dict[str, int] = {}
        for name, rank in ranks.items():
            merits = {
                place: rank[key] for place, key in enumerate(keys) if key in rank and place not in places.values()
            }
            if merits:
                places[name] = max(merits, key=merits.__getitem__)
        found = sum(name in places for name in required or ranks)
        if found > most_found:
            best = _Header(sheet, index, places)
            most_found = found
            if found >= len(required):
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
        if sheet.delimiter and cell[:1] == "'" and FORMULA.match(cell):
            row[name] = cell[1:]
    row.origin = origin
    row.decimal = "," if sheet.delimiter == ";" else None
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
