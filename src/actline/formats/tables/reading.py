"""Tables with a header, as people save them: any delimiter, a title above, notes below, other column names."""

import functools
import itertools
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from actline.core.errors import ActlineError, raise_any
from actline.core.files import PathLike
from actline.formats.tables.sheets import Body, Line, Sheet, read_sheets
from actline.formats.tables.times import decimal_mark, parse_number, parse_time
from actline.formats.text import NotAnnotations

log = logging.getLogger(__name__)

Columns = Mapping[str, Sequence[str]]

_HEADER_WITHIN = 200
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|count)\b", re.IGNORECASE)
COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|\d)")  # not a spreadsheet's error, nor a name such as "#1"
_PUNCTUATED = re.compile(r"[,;|\t]")
_NOTE = re.compile(r"(?!.*\.[a-zA-Z]\w{1,4}$)[^\s:]*[\s:].*|[-=_*]+", re.DOTALL)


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
            decimal = self.decimal if "," in self[name] else "."
            value = parse_number(self[name], decimal)
            value = parse_time(self[name], decimal) if value is None else value
        except ActlineError as error:
            raise ActlineError(f"{self.origin}: {error}") from error
        if value is None and self[name]:
            raise ActlineError(f"{self.origin}: {name} is '{self[name]}'. Write a number.")
        return value


@dataclass(frozen=True)
class Table:
    """Cells by column, under the names that a `Row` has.

    Attributes:
        headers: Each column's header as it was written.
        numbers: Each row's line in the sheet.
        preamble: What stands above the header: each line's second cell by its first.
    """

    columns: dict[str, list[str]]
    headers: dict[str, str]
    numbers: list[int]
    sheet: Sheet
    preamble: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Sequence[tuple[int, Mapping[str, str]]], headers: dict[str, str], sheet: Sheet) -> "Table":
        """Takes each row's line and its cells."""
        names = dict.fromkeys([*headers, *(name for _, row in rows for name in row)])
        columns = {name: [row.get(name, "") for _, row in rows] for name in names}
        return cls(columns, headers, [number for number, _ in rows], sheet)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, name: str) -> list[str]:
        """Returns a column, which is empty text if the table lacks it."""
        return self.columns.get(name) or [""] * len(self)

    def origin(self, row: int) -> str:
        return f"{self.sheet.place}:{self.numbers[row]}"

    def only(self, is_kept: Sequence[object]) -> "Table":
        columns = {name: list(itertools.compress(cells, is_kept)) for name, cells in self.columns.items()}
        return replace(self, columns=columns, numbers=list(itertools.compress(self.numbers, is_kept)))

    def without(self, name: str) -> "Table":
        columns = {other: cells for other, cells in self.columns.items() if other != name}
        return replace(self, columns=columns, headers={other: h for other, h in self.headers.items() if other != name})

    @functools.cached_property
    def rows(self) -> list[Row]:
        decimal = decimal_mark({cell for cells in self.columns.values() for cell in cells})
        rows = [Row(zip(self.columns, cells, strict=True)) for cells in zip(*self.columns.values(), strict=True)]
        for place, row in enumerate(rows):
            row.origin = self.origin(place)
            row.decimal = decimal or self.likely_decimal
        return rows

    @property
    def likely_decimal(self) -> str | None:
        return "," if self.sheet.delimiter == ";" else None


def header_key(header: str) -> str:
    """Returns what is left of a header without case, spaces and punctuation: "Start (s)" gives "starts"."""
    return re.sub(r"[\W_]", "", header.casefold())


def read_table(path: PathLike, columns: Columns, required: Sequence[str], encoding: str | None = None) -> list[Row]:
    """Reads the rows of a CSV, TSV or xlsx file; of a workbook, those of every sheet that has the header.

    Args:
        path: The file.
        columns: The other headers that each canonical name may have, best first. Case and punctuation are ignored.
        required: The canonical names that the header must have. Their cells may still be empty.
    """
    sheets = read_sheets(Path(path), encoding)
    tables = find_tables(sheets, columns, required)
    if not tables:
        raise missing_header(path, sheets, columns, required)
    return [row for table in tables for row in table.rows]


class _Header(NamedTuple):
    """A line that may be a sheet's header, and the place of each canonical column."""

    sheet: Sheet
    line: Line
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
    return [table_under(*header, required) for header in headers]


def missing_header(path: PathLike, sheets: Sequence[Sheet], columns: Columns, required: Sequence[str]) -> ActlineError:
    """Returns the error that says which columns the likeliest header lacks."""
    candidates = filter(None, (_best_header(sheet, columns, required) for sheet in sheets))
    header = max(candidates, key=_Header.merit, default=None)
    if header is None:
        first = next((line for sheet in sheets for line in itertools.islice(sheet, 1)), Line("", []))
        return NotAnnotations(
            f"{path} has no header that names the columns {', '.join(required)}; its first row has "
            f"{', '.join(filter(None, first.cells))[:300]}. Add one."
        )
    missing = [name for name in required if name not in header.places]
    kind = ActlineError if 2 * len(missing) < len(required) else NotAnnotations
    return kind(
        f"{header.line.origin}: no column is called {' or '.join(missing)}; the header has "
        f"{', '.join(filter(None, header.line.cells))[:300]}. Rename the right one, or add it."
    )


def first_lines(sheet: Sheet) -> list[Line]:
    """Returns those among which a header may be. One that is split at spaces has no other delimiter, as prose does."""
    lines = itertools.islice(sheet, _HEADER_WITHIN)
    return [line for line in lines if sheet.delimiter != " " or not _PUNCTUATED.search(" ".join(line.cells))]


def _best_header(sheet: Sheet, columns: Columns, required: Sequence[str], exact: bool = False) -> _Header | None:
    """Returns the first row with the most required names."""
    ranks = {name: dict(_ranks(tuple(aliases))) for name, aliases in columns.items()}
    for name in [] if exact else [*columns, *required]:
        ranks.setdefault(name, {}).setdefault(header_key(name), 1)
    best = None
    most_found = 0
    for line in first_lines(sheet):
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
            best = _Header(sheet, line, places)
            most_found = found
            if found >= len(required):
                break
    return best


@functools.lru_cache(64)
def _ranks(aliases: tuple[str, ...]) -> dict[str, int]:
    return {header_key(alias): -i for i, alias in enumerate(aliases)}


def table_under(sheet: Sheet, header: Line, places: Mapping[str, int], required: Sequence[str]) -> Table:
    """Reads the rows under a header. `places` are those of the canonical columns."""
    body = sheet.body(header.number, len(header.cells))
    named = dict(places)
    for place, cell in enumerate(header.cells):
        if place not in places.values() and (cell or any(body.columns[place])):
            is_free = cell and cell.casefold() not in named
            named[cell.casefold() if is_free else f"{cell.casefold() or 'column'} {place + 1}"] = place
    keys = [header_key(cell) for cell in header.cells]
    problems = [
        f"{header.origin}: two columns are called '{header.cells[i]}'. Rename one."
        for i in places.values()
        for j, key in enumerate(keys)
        if j != i and key and key == keys[i] and body.columns[i] != body.columns[j]
    ]
    above = itertools.takewhile(lambda line: line.number < header.number, sheet)
    table = Table(
        {name: body.columns[place] for name, place in named.items()},
        {name: sheet.unguarded(header.cells[place]) for name, place in named.items()},
        body.numbers,
        sheet,
        {line.cells[0]: line.cells[1] for line in above if len(line.cells) > 1},
    )
    notes = _notes(table, body.columns, required)
    faults = {number: fault for number, fault in body.faults.items() if number not in notes}
    raise_any(problems + [f"{sheet.place}:{number}: {fault}" for number, fault in faults.items()])
    left_out = notes | _repeats_of(header, body)
    return table.only([number not in left_out for number in body.numbers]) if left_out else table


def _repeats_of(header: Line, body: Body) -> set[int]:
    """Returns the lines on which the header comes again, as where files were joined."""
    place, first = next((place, cell) for place, cell in enumerate(header.cells) if cell)
    rows = (
        [row for row, cell in enumerate(body.columns[place]) if cell == first] if first in body.columns[place] else []
    )
    return {body.numbers[row] for row in rows if [column[row] for column in body.columns] == header.cells}


def _notes(table: Table, columns: Sequence[Sequence[str]], required: Sequence[str]) -> set[int]:
    """Returns the lines of comments, totals, and notes under the table. A row with all its required cells is none."""
    gappy = [table[name] for name in required if "" in table[name]]
    partial = {row for cells in gappy for row, cell in enumerate(cells) if not cell}
    last = next((row for row in reversed(range(len(table))) if row not in partial), -1)
    notes = set()
    for row in sorted(partial):
        filled = [column[row] for column in columns if column[row]]
        is_footer = row > last and columns[0][row] and len(filled) == 1 and _NOTE.fullmatch(filled[0])
        if COMMENT.match(filled[0]) or _TOTAL.fullmatch(filled[0].rstrip(":")) or is_footer:
            log.warning("%s: '%s' is taken for a note, and left out.", table.origin(row), filled[0][:60])
            notes.add(table.numbers[row])
    return notes
