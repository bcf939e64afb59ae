"""The columns that hold the actions, in a table that has a row for each frame or time."""

import itertools
import logging
from collections.abc import Mapping, Sequence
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
from actline.formats.tables.columns import COLUMNS, REMARKS, is_person, is_time
from actline.formats.tables.reading import Table, header_key
from actline.formats.tables.roles import with_its_label
from actline.formats.tables.times import looks_like_time

log = logging.getLogger(__name__)

_OFF, _ON, _UNSEEN = range(3)
FLAGS = {
    **dict.fromkeys(["0", "0.0", "0,0", "0.00", "false", ""], _OFF),
    **dict.fromkeys(["1", "1.0", "1,0", "1.00", "true"], _ON),
    **dict.fromkeys(["-1", "-1.0", "-", "nan", "na"], _UNSEEN),
}
# The last of SimBA's features, which are often 0 or 1, come just before its actions.
_SIMBA_FEATURE, _SIMBA_BELIEF = "low_prob_detections", "probability_"


class Signal(NamedTuple):
    """One column: for each row, the place of its label among `labels`. An empty label is none."""

    column: str
    codes: NDArray[np.intp]
    labels: Sequence[str]
    track: str = ""
    is_flag: bool = False

    def repeats(self, rows: NDArray[np.intp]) -> bool:
        """Says whether it looks sampled, and not like a list of events."""
        return self.is_flag or not np.diff(self.codes[rows]).all()


def signals_of(table: Table, options: ReadOptions) -> list[Signal]:
    """Returns the columns that hold actions, and names the others in a notice."""
    if not table:
        return []
    values = {name: set(cells) for name, cells in table.columns.items() if name not in ("time", "video", "track")}
    flags = [name for name, own in values.items() if name not in REMARKS and _are_flags(own, table[name])]
    # An action may be called "stop" or "speaker" too.
    values = {name: own for name, own in values.items() if name in flags or not (is_time(name) or is_person(name))}
    if options.label_column:
        chosen = _named(table, options.label_column)
        flags = [name for name in flags if name != "label" or header_key(table.headers[name]) not in COLUMNS["label"]]
    elif "label" in values and not ("label" in flags and len(flags) > 1):
        table = with_its_label(table, options)
        chosen = ["label"]
        flags = []
    else:
        chosen = _unnamed_actions(table, values, flags)
    headers = [table.headers[name] for name in chosen]
    if chosen and (others := [header for name, header in table.headers.items() if name in values.keys() - chosen]):
        notice = "%s: the actions are read from %s, and not from %s. --label-column chooses others."
        log.warning(notice, table.sheet.place, listing(headers), listing(others, 5))
    roles = {name: table.headers[name] for name in ("time", "video", "track") if name in table.headers}
    explain(columns=roles | {"label": headers})
    return [
        _flag_signal(table, name) if name in flags else _text_signal(table, name, has_track=len(chosen) > 1)
        for name in chosen
    ]


def _unnamed_actions(table: Table, values: Mapping[str, set[str]], flags: Sequence[str]) -> list[str]:
    """Returns the columns of flags or else, as Solomon Coder has them, all the columns if they hold only text."""
    names = [name for name, own in values.items() if name not in REMARKS and own != {""}]
    texts = [name for name in names if name not in flags and not are_numbers(values[name])]
    for name in texts:
        _refuse_spoiled_flags(table, name)
    numeric = [name for name in names if name not in texts]
    return _actions_among(flags, numeric, values) if numeric else texts


def is_predicted(table: Table, signals: Sequence[Signal]) -> bool:
    """Says whether the actions come with probabilities, as only a model's do."""
    beliefs = {_SIMBA_BELIEF + signal.labels[_ON].casefold() for signal in signals if signal.is_flag}
    return any(name in beliefs or name in ("confidence", "probability") for name in table.columns)


def _are_flags(values: set[str], cells: list[str]) -> bool:
    """BORIS counts the point events in each step, so a few cells may hold a small number."""
    others = list(itertools.islice((value for value in values if value.casefold() not in FLAGS), 9))
    is_counts = all(value in set("23456789") for value in others) and "0" in values
    return values != {""} and (not others or (is_counts and 2 * cells.count("0") > len(cells)))


def _refuse_spoiled_flags(table: Table, name: str) -> None:
    cells = table[name]
    if 2 * (cells.count("0") + cells.count("1")) >= len(cells):
        row = next(row for row, cell in enumerate(cells) if not are_numbers({cell}))
        raise ActlineError(f"{table.origin(row)}: '{table.headers[name]}' is '{cells[row][:60]}'. Write 0 or 1.")


def are_numbers(values: set[str]) -> bool:
    return all(looks_like_time(value) or value.casefold() in FLAGS for value in itertools.islice(values, 100))


def _actions_among(flags: Sequence[str], numeric: Sequence[str], values: Mapping[str, set[str]]) -> list[str]:
    """Among measurements, as in SimBA's files, the actions are those with a probability, or else the last flags."""
    measured = [name for name in numeric if name not in flags]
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
    meanings = {cell: FLAGS.get(cell.casefold(), _ON) for cell in set(table[name])}
    codes = np.fromiter(map(meanings.__getitem__, table[name]), np.intp, len(table))
    if reserved_spelling(label) == BACKGROUND:
        return Signal(name, codes, ["", "", UNLABELLED * (len(table.columns) <= 2)], is_flag=True)
    return Signal(name, codes, ["", label, UNLABELLED], track, is_flag=True)


def _text_signal(table: Table, name: str, *, has_track: bool) -> Signal:
    numbers = {cell: number for number, cell in enumerate(dict.fromkeys(table[name]))}
    for cell in filter(SPREADSHEET_ERROR.fullmatch, numbers):
        origin = table.origin(table[name].index(cell))
        raise ActlineError(f"{origin}: the label is a spreadsheet's error, {cell}. Type it again as text.")
    codes = np.fromiter(map(numbers.__getitem__, table[name]), np.intp, len(table))
    return Signal(name, codes, list(map(reserved_spelling, numbers)), table.headers[name] * has_track)
