"""Finding the header of a table that has a row for each frame or time."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND
from actline.formats.annotations.frame_columns import FLAGS, are_numbers
from actline.formats.options import ReadOptions
from actline.formats.tables.columns import REMARKS, TIME, named_columns
from actline.formats.tables.reading import Table, first_lines, header_key, table_under
from actline.formats.tables.sheets import Line, Sheet
from actline.formats.tables.times import SECONDS_IN, looks_like_time

# What pandas and R call the column of row numbers.
_INDEXES = ("", "unnamed0", "index", "idx")


class _Header(NamedTuple):
    sheet: Sheet
    line: Line
    places: Mapping[str, int]

    def merit(self) -> tuple[bool, bool, int]:
        return len(self.line.cells) > 1, self.sheet.delimiter != " ", len(self.line.cells)


def find_frame_tables(sheets: Sequence[Sheet], options: ReadOptions) -> list[Table]:
    headers = [header for sheet in sheets if (header := _find_header(sheet, options))]
    if headers and headers[0].sheet.delimiter:  # one text, split in several ways
        headers = [max(headers, key=_Header.merit)]
    return list(map(_table, headers))


def _find_header(sheet: Sheet, options: ReadOptions) -> _Header | None:
    """Returns the first line that names a time or a frame, or that heads flags or labels."""
    columns = {name: named_columns(options)[name] for name in ("label", "video", "track")} | TIME
    aliases = {name: list(map(header_key, own)) for name, own in columns.items()}
    lines = [line for line in first_lines(sheet) if line.cells]
    if _are_numbered_labels(lines):
        return _Header(sheet, Line(f"{sheet.place}:0", ["frame", "label"]), {"time": 0, "label": 1})
    for number, line in enumerate(lines[:-1]):
        keys = list(map(header_key, line.cells))
        below = lines[number + 1 : number + 3]
        places = {name: keys.index(key) for name, own in aliases.items() for key in reversed(own) if key in keys}
        if "time" not in places and any(map(looks_like_time, line.cells)):
            continue
        if keys[0] in _INDEXES and len(keys) > 1 and below[0].cells[0] in ("0", "1"):
            places.setdefault("time", 0)
        if "time" in places:
            times = [row.cells[places["time"]] for row in below if places["time"] < len(row.cells)]
            is_header = len(keys) > 1 and any(map(looks_like_time, times))
        elif len(keys) == 1:
            is_header = "label" in places or (number == 0 and _heads_flags(keys, below, options))
        else:
            is_header = "video" not in places and _heads_flags(keys, below, options)
        if is_header:
            return _Header(sheet, line, places)
    return None


def _heads_flags(keys: Sequence[str], below: Sequence[Line], options: ReadOptions) -> bool:
    """Without a time, only `background`, a row of nothing but flags, or the user, says that rows are frames."""
    named = list(filter(None, keys))
    if any(len(row.cells) < len(named) for row in below):
        return False
    cells = {cell.casefold() for key, cell in zip(keys, below[0].cells, strict=False) if key not in REMARKS} - {""}
    is_chosen = header_key((options.label_column or "").partition(",")[0]) in named
    return BACKGROUND in keys or (bool(cells) and cells <= FLAGS.keys()) or (is_chosen and are_numbers(cells))


def _are_numbered_labels(lines: Sequence[Line]) -> bool:
    """Says whether lines such as "0 walk" count frames. Those of a list of classes never repeat a label."""
    rows = [list(filter(None, line.cells)) for line in lines]
    if not all(len(cells) == 2 and cells[0].isdecimal() for cells in rows):
        return False
    pairs = list(itertools.pairwise(rows))
    return all(int(b[0]) == int(a[0]) + 1 for a, b in pairs) and any(a[1] == b[1] for a, b in pairs)


def _table(header: _Header) -> Table:
    if "time" not in header.places:
        table = table_under(*header, [])
        if table and {cells[0] for cells in table.columns.values()} == {"-"}:
            raise ActlineError(f"{table.origin(0)}: this row holds no frame. Delete it.")
        return table
    table = table_under(*header, ["time"])
    if header_key(table.headers["time"]) in _INDEXES:
        table = replace(table, headers=table.headers | {"time": "frame"})
    has_units = bool(table) and header_key(table["time"][0]) in SECONDS_IN
    return table.only([row > 0 for row in range(len(table))]) if has_units else table
