"""Finding a table that has a row for each frame or time, and the columns that hold its actions."""

import itertools
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.names import listing, reserved_spelling
from actline.formats.annotations.frames import TRACK_OF
from actline.formats.annotations.segments import SPREADSHEET_ERROR
from actline.formats.explaining import explain
from actline.formats.options import ReadOptions
from actline.formats.tables.columns import REMARKS, TIME, is_person, is_time, named_columns
from actline.formats.tables.reading import Table, first_lines, header_key, table_under
from actline.formats.tables.roles import with_its_label
from actline.formats.tables.sheets import Line, Sheet
from actline.formats.tables.times import SECONDS_IN, looks_like_time

log = logging.getLogger(__name__)

_OFF, _ON, _UNSEEN = range(3)
_FLAGS = {
    **dict.fromkeys(["0", "0.0", "0,0", "0.00", "false", ""], _OFF),
    **dict.fromkeys(["1", "1.0", "1,0", "1.00", "true"], _ON),
    **dict.fromkeys(["-1", "-1.0", "-", "nan", "na"], _UNSEEN),
}
# What pandas and R call the column of row numbers.
_INDEXES = ("", "unnamed0", "index", "idx")
# The last of SimBA's features, which are often 0 or 1, come just before its actions.
_SIMBA_FEATURE, _SIMBA_BELIEF = "low_prob_detections", "probability_"


class Signal(NamedTuple):
    """One column: for each row, the place of its label among `labels`. An empty label is none."""

    codes: NDArray[np.intp]
    labels: Sequence[str]
    track: str = ""
    is_flag: bool = False

    def repeats(self, rows: NDArray[np.intp]) -> bool:
        """Says whether it looks sampled, and not like a list of events."""
        return self.is_flag or not np.diff(self.codes[rows]).all()


def find_frame_tables(sheets: Sequence[Sheet], options: ReadOptions) -> list[Table]:
    found = [(sheet, *header) for sheet in sheets if (header := _header(sheet, options))]
    if found and found[0][0].delimiter:  # one text, split in several ways
        found = [max(found, key=lambda own: (len(own[1].cells) > 1, own[0].delimiter != " ", len(own[1].cells)))]
    return [_table(*own) for own in found]


def _header(sheet: Sheet, options: ReadOptions) -> tuple[Line, dict[str, int]] | None:
    """Returns the first line that names a time or a frame, or heads flags or labels, with the places that it names."""
    aliases = {name: named_columns(options)[name] for name in ("label", "video", "track")} | TIME
    wanted = {name: [header_key(alias) for alias in own] for name, own in aliases.items()}
    lines = [line for line in first_lines(sheet) if line.cells]
    if _is_numbered_labels(lines):
        return Line(f"{sheet.place}:0", ["frame", "label"]), {"time": 0, "label": 1}
    for line, *below in (lines[first : first + 3] for first in range(len(lines) - 1)):
        keys = [header_key(cell) for cell in line.cells]
        if any(map(looks_like_time, line.cells)) and not set(keys) & set(wanted["time"]):
            continue
        places = {name: keys.index(key) for name, own in wanted.items() for key in reversed(own) if key in keys}
        is_indexed = keys[0] in _INDEXES and len(keys) > 1 and below[0].cells[0] in ("0", "1")
        places = ({"time": 0} if is_indexed else {}) | places
        if "time" in places:
            if len(keys) > 1 and any(looks_like_time("".join(row.cells[places["time"] :][:1])) for row in below):
                return line, places
        elif "video" not in places and all(len(row.cells) >= len(list(filter(None, keys))) for row in below):
            is_only_labels = len(keys) == 1 and "label" in places
            if is_only_labels or ((len(keys) > 1 or line is lines[0]) and _heads_flags(keys, below[0], options)):
                return line, places
    return None


def _heads_flags(keys: Sequence[str], row: Line, options: ReadOptions) -> bool:
    """Without a time, only `background`, a row of nothing but flags, or the user, says that rows are frames."""
    cells = [
        cell.casefold() for key, cell in zip(keys, row.cells, strict=False) if (key or cell) and key not in REMARKS
    ]
    is_named = header_key((options.label_column or "?").split(",")[0]) in filter(None, keys)
    return BACKGROUND in keys or (any(cells) and set(cells) <= _FLAGS.keys()) or (is_named and _are_numbers(set(cells)))


def _is_numbered_labels(lines: Sequence[Line]) -> bool:
    """Says whether lines such as "0 walk" count frames. Those of a list of classes never repeat a label."""
    rows = [[cell for cell in line.cells if cell] for line in lines]
    if len(rows) < 2 or not all(len(cells) == 2 and cells[0].isdecimal() for cells in rows):
        return False
    pairs = list(itertools.pairwise(rows))
    return all(b[0] == str(int(a[0]) + 1) for a, b in pairs) and any(a[1] == b[1] for a, b in pairs)


def _table(sheet: Sheet, header: Line, places: Mapping[str, int]) -> Table:
    table = table_under(sheet, header, places, [name for name in ["time"] if name in places])
    if "time" not in places:
        if table and {cells[0] for cells in table.columns.values()} == {"-"}:
            raise ActlineError(f"{table.origin(0)}: this row holds no frame. Delete it.")
        return table
    if header_key(table.headers["time"]) in _INDEXES:
        table = replace(table, headers=table.headers | {"time": "frame"})
    has_units = bool(table) and header_key(table["time"][0]) in SECONDS_IN
    is_kept = [False, *[True] * (len(table) - 1)]
    return table.only(is_kept) if has_units else table


def signals_of(table: Table, options: ReadOptions) -> list[Signal]:
    """Returns the label column; else the columns of flags; else, as Solomon Coder has them, all columns of text."""
    about_rows = [n for n, h in table.headers.items() if n in ("time", "video", "track") or is_person(h) or is_time(h)]
    values = {name: set(cells) for name, cells in table.columns.items() if name not in about_rows}
    flags = [name for name, own in values.items() if _are_flags(own, table[name]) and name not in REMARKS]
    texts = [name for name, own in values.items() if name not in (*flags, *REMARKS) and not _are_numbers(own)]
    if not table:
        return []
    for name in texts if not options.label_column and "label" not in values else ():
        _refuse_spoiled_flags(table, name)
    if options.label_column:
        chosen = _named(table, options.label_column)
    elif "label" in values and not ("label" in flags and len(flags) > 1):
        table = with_its_label(table, options)
        chosen = ["label"]
        flags = []
    else:
        numeric = [name for name in values if name not in (*texts, *REMARKS)]
        has_measurements = any(values[name] != {""} for name in numeric)
        chosen = _actions_among(flags, numeric, values) or ([] if has_measurements else texts)
    if chosen and (others := [table.headers[name] for name in table.columns if name not in (*chosen, *about_rows)]):
        taken = listing(table.headers[name] for name in chosen)
        log.warning(
            "%s: the actions are read from %s, and not from %s. --label-column chooses others.",
            table.sheet.place,
            taken,
            listing(others, 5),
        )
    roles = {name: table.headers[name] for name in ("time", "video", "track") if name in table.headers}
    explain(columns=roles | {"label": [table.headers[name] for name in chosen]})
    return [
        _flag_signal(table, name) if name in flags else _text_signal(table, name, has_track=len(chosen) > 1)
        for name in chosen
    ]


def is_predicted(table: Table, signals: Sequence[Signal]) -> bool:
    """Says whether the actions come with probabilities, as only a model's do."""
    beliefs = {_SIMBA_BELIEF + signal.labels[_ON].casefold() for signal in signals if signal.is_flag}
    return any(name in beliefs or name in ("confidence", "probability") for name in table.columns)


def _are_flags(values: set[str], cells: list[str]) -> bool:
    """BORIS counts the point events in each step, so a few cells may hold a small number."""
    others = list(itertools.islice((value for value in values if value.casefold() not in _FLAGS), 9))
    is_counts = all(value in set("23456789") for value in others) and "0" in values
    return values != {""} and (not others or (is_counts and 2 * cells.count("0") > len(cells)))


def _refuse_spoiled_flags(table: Table, name: str) -> None:
    cells = table[name]
    if 2 * (cells.count("0") + cells.count("1")) >= len(cells):
        row = next(row for row, cell in enumerate(cells) if not _are_numbers({cell}))
        raise ActlineError(f"{table.origin(row)}: '{table.headers[name]}' is '{cells[row][:60]}'. Write 0 or 1.")


def _are_numbers(values: set[str]) -> bool:
    return all(looks_like_time(value) or value.casefold() in _FLAGS for value in itertools.islice(values, 100))


def _actions_among(flags: Sequence[str], numeric: Sequence[str], values: Mapping[str, set[str]]) -> list[str]:
    """Among measurements, as in SimBA's files, the actions are those with a probability, or else the last flags."""
    measured = [name for name in numeric if name not in flags and values[name] != {""}]
    if predicted := [name for name in flags if _SIMBA_BELIEF + name in values]:
        return predicted
    if not measured:
        return list(flags)
    last = itertools.takewhile(lambda name: name not in measured and _SIMBA_FEATURE not in name, reversed(numeric))
    return [name for name in reversed(list(last)) if name in flags and values[name] != {"1"}]


def _named(table: Table, given: str) -> list[str]:
    """Returns the column of a header, or those of several that commas part."""
    names = {header_key(header): name for name, header in table.headers.items()}
    headers = [given] if header_key(given) in names else given.split(",")
    if unknown := [header for header in headers if header_key(header) not in names]:
        raise ActlineError(f"{table.sheet.place} has no column '{unknown[0]}'. Check --label-column.")
    return [names[header_key(header)] for header in headers]


def _flag_signal(table: Table, name: str) -> Signal:
    track, _, label = table.headers[name].rpartition(TRACK_OF)
    meanings = {cell: _FLAGS.get(cell.casefold(), _ON) for cell in set(table[name])}
    codes = np.fromiter(map(meanings.__getitem__, table[name]), np.intp, len(table))
    if reserved_spelling(label) == BACKGROUND:
        return Signal(codes, ["", "", UNLABELLED * (len(table.columns) <= 2)], is_flag=True)
    return Signal(codes, ["", label, UNLABELLED], track, is_flag=True)


def _text_signal(table: Table, name: str, *, has_track: bool) -> Signal:
    numbers = {cell: number for number, cell in enumerate(dict.fromkeys(table[name]))}
    for cell in filter(SPREADSHEET_ERROR.fullmatch, numbers):
        origin = table.origin(table[name].index(cell))
        raise ActlineError(f"{origin}: the label is a spreadsheet's error, {cell}. Type it again as text.")
    codes = np.fromiter(map(numbers.__getitem__, table[name]), np.intp, len(table))
    return Signal(codes, list(map(reserved_spelling, numbers)), table.headers[name] * has_track)
