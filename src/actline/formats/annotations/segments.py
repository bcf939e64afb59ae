"""Tables with a segment a row: our CSV, and the spreadsheets that people make."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND
from actline.core.names import reserved_spelling
from actline.core.timeline import MODEL_SOURCE, Segment, Timeline
from actline.formats.explaining import explain_columns
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.clock import Clock
from actline.formats.tables.columns import COLUMNS, FRAMES, REMARKS, is_person, is_time, named_columns
from actline.formats.tables.reading import Table, find_tables, header_key, missing_header
from actline.formats.tables.roles import rows_by_video, with_its_label, with_its_video
from actline.formats.tables.times import SECONDS_IN, parse_number
from actline.formats.tables.writing import table_bytes
from actline.formats.text import BadRows, Companion, check_count

_SHAPES = [("start", "end", "label"), ("start", "duration", "label")]
_OURS = ["video", "start", "end", "label", "track", "confidence", "source", "subject"]
SPREADSHEET_ERROR = re.compile(r"#(NAME\?|REF!|VALUE!|DIV/0!|NUM!)")
# Whole numbers this far apart, each range starting just after the last, are more likely frames than seconds.
_MANY_FRAMES = 30


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    """Reads a table that has a header. In a workbook, sheets that name no video are each about one."""
    for shape in _SHAPES:
        if tables := find_tables(file.sheets, named_columns(options), shape):
            file.note_other_sheets(tables)
            return [
                replace(timeline, video=timeline.video or (table.sheet.name if len(tables) > 1 else ""))
                for table in tables
                for timeline in read_rows(with_its_label(table, options), options)
            ]
    return None


def refusal(file: AnnotationFile, options: ReadOptions) -> ActlineError:
    """Returns the error for a table of no known kind."""
    if find_tables(file.sheets, {"total": ["total_s", "total_frames"]}, ["video", "label", "count", "total"]):
        return Companion(f"{file.path} is a summary, which has no segments.")
    error = missing_header(file.path, file.sheets, named_columns(options), _SHAPES[0])
    return type(error)(f"{error} --label-column names the label's column." if "called label" in str(error) else error)


def read_rows(table: Table, options: ReadOptions) -> list[Timeline]:
    """Turns a table with the canonical columns into a timeline for each video."""
    check_count(table.sheet.path, len(table))
    if table and header_key(table["start"][0]) in (*SECONDS_IN, FRAMES):
        raise ActlineError(f"{table.origin(0)}: this row holds units. Put them in the header, as in 'start (s)'.")
    names = ["start", "end" if "end" in table.headers else "duration"]
    clock = Clock(table, names, options)
    faults: dict[int, str] = {}
    starts, ends = _spans(table, names, clock, options, faults)
    table = with_its_video(table.without(clock.unit_column), starts, options)
    videos = rows_by_video(table, faults)
    maker = _Maker(table, videos, starts, ends, faults)
    timelines = [maker.timeline(rows, clock) for rows in videos]
    if faults:
        raise BadRows((faults[row] for row in sorted(faults)), timelines)
    _refuse_unclear_ends(timelines, clock, options)
    clock.warn_of_a_guess(ends)
    explain_columns(table, [*_OURS, *names, maker.subject])
    return timelines


def _spans(
    table: Table, names: Sequence[str], clock: Clock, options: ReadOptions, faults: dict[int, str]
) -> tuple[list[float], list[float]]:
    starts, ends = (clock.values(name, faults) for name in names)
    if names[1] == "duration":
        ends = [round(start + length, 9) for start, length in zip(starts, ends, strict=True)]
    elif clock.unit == FRAMES and options.last_frame == "included":
        ends = [end + 1 for end in ends]
    labels, *times = table["label"], *(table[name] for name in names)
    for row in list(faults):
        # A row of background without times says that its video was watched, even if it has no other row.
        if reserved_spelling(labels[row]) == BACKGROUND and not any(cells[row] for cells in times):
            ends[row] = 0
            del faults[row]
    return starts, ends


class _Maker:
    """Makes timelines of rows. Other columns say who acts, or are groups if a video has one value, or else notes."""

    def __init__(
        self, table: Table, videos: list[list[int]], starts: list[float], ends: list[float], faults: dict[int, str]
    ) -> None:
        self._table = table
        self._faults = faults
        extras = [name for name in table.headers if name not in COLUMNS and not is_time(name)]
        self.subject = subject_column(table, videos, extras)
        kinds = {cell.casefold() for cell in set(table["source"])}
        is_source = kinds <= {"", MODEL_SOURCE}
        self._extras = [name for name in extras if name != self.subject and not (name == "source" and is_source)]
        # Somebody who has cleared every source has accepted every prediction.
        is_accepted = kinds == {""} and "source" in table.headers
        confidences = {cell: _confidence(cell) for cell in set(table["confidence"]) - {""}}
        if None in confidences.values():
            self._extras.append("confidence")
        if is_accepted or None in confidences.values():
            confidences = {}
        sources = {cell: MODEL_SOURCE * (cell.casefold() == MODEL_SOURCE) for cell in set(table["source"])}
        self._fields = (
            starts,
            ends,
            labels_of(table, faults),
            table["track"],
            list(map(confidences.get, table["confidence"])),
            list(map(sources.get, table["source"])),
        )
        self._videos = table["video"]
        self._subjects = table[self.subject]

    def timeline(self, rows: list[int], clock: Clock) -> Timeline:
        table = self._table
        values = {name: _values(table, name, rows) for name in self._extras}
        groups = {n: min(own) for n, own in values.items() if len(own) == 1 and n not in (*REMARKS, "confidence")}
        noted = [name for name, own in values.items() if own and name not in groups]
        rows = [row for row in rows if row not in self._faults]
        place = table.sheet.place
        fields = [map(cells.__getitem__, rows) for cells in self._fields]
        origins = (f"{place}:{table.numbers[row]}" for row in rows)
        notes = (tuple((name, cell) for name in noted if (cell := table[name][row])) if noted else () for row in rows)
        segments = []
        for row, *cells in zip(rows, *fields, origins, map(self._subjects.__getitem__, rows), notes, strict=True):
            try:
                segment = Segment(*cells)
            except ActlineError as error:
                self._faults[row] = str(error)
                continue
            if segment.end or segment.label != BACKGROUND or segment.is_guess:
                segments.append(segment)
        name = next(filter(None, map(self._videos.__getitem__, rows)), "")
        return Timeline(segments, name, None, clock.unit, groups)


def _values(table: Table, name: str, rows: Sequence[int]) -> set[str]:
    return set(map(table.columns[name].__getitem__, rows)) - {""}


def subject_column(table: Table, videos: Sequence[Sequence[int]], extras: Sequence[str]) -> str:
    """Returns the column that says who acts, or nothing. One that only says who is in each video is not that."""
    for name in filter(is_person, extras):
        if any(len(_values(table, name, rows)) > 1 for rows in videos):
            return name
    if "subject" not in extras:
        return ""
    # In our own tables, an empty subject among others is the group's.
    cells = table["subject"]
    is_mixed = any(_values(table, "subject", rows[1:]) and not all(cells[row] for row in rows) for rows in videos)
    return "subject" if is_mixed else ""


def labels_of(table: Table, faults: dict[int, str]) -> list[str]:
    cells = table["label"]
    spelled = {cell: reserved_spelling(cell) for cell in set(cells)}
    bad = {cell for cell in spelled if not cell or SPREADSHEET_ERROR.fullmatch(cell)}
    for row in (row for row, cell in enumerate(cells if bad else ()) if cell in bad):
        fault = f"is a spreadsheet's error, {cells[row]}. Type it again as text" if cells[row] else ""
        faults.setdefault(row, f"{table.origin(row)}: the label {fault or 'is empty. Fill it in, or delete the row'}.")
    return list(map(spelled.__getitem__, cells))


def _confidence(text: str) -> float | None:
    value = parse_number(text.removesuffix("%").strip().replace(",", "."), ".")
    value = value / 100 if value and text.endswith("%") else value
    return value if value is not None and 0 <= value <= 1 else None


def _refuse_unclear_ends(timelines: list[Timeline], clock: Clock, options: ReadOptions) -> None:
    if not clock.is_guessed and (clock.unit != FRAMES or options.last_frame):
        return
    pairs = [pair for t in timelines for track in t.tracks for pair in itertools.pairwise(t.only(track))]
    apart = [(a, b) for a, b in pairs if b.start == a.end + 1]
    if 2 * len(apart) <= len(pairs) or any(b.start == a.end for a, b in pairs):
        return
    first, second = apart[0]
    seen = f"{first.origin}: '{first.label}' ends at {first.end:g}, and the next starts at {second.start:g}."
    if clock.unit == FRAMES:
        raise ActlineError(
            f"{seen} Pass --last-frame included if an end frame belongs to its segment, or --last-frame excluded if "
            "it is a gap."
        )
    if median(a.duration for a, _ in apart) >= _MANY_FRAMES:
        raise ActlineError(
            f"{seen} If those are frames, pass --unit frames --last-frame included; else --unit seconds."
        )


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    """Returns our table: CSV, or TSV or xlsx by the suffix. A video without segments gets an empty background."""
    pairs = [(t, s) for t in timelines for s in t.segments or [Segment(0, 0, BACKGROUND)]]
    optional = [name for name in _OURS[4:] if any(getattr(s, name) not in ("", None) for _, s in pairs)]
    said = [*(name for t in timelines for name in t.groups), *(name for _, s in pairs for name, _ in s.notes)]
    extras = [name for name in dict.fromkeys(said) if name not in _OURS[:4] + optional]
    frames = any(t.unit == FRAMES for t in timelines)
    times, number = (["start_frame", "end_frame"], round) if frames else (["start", "end"], float)
    rows = (
        [t.video, number(s.start), number(s.end), s.label]
        + [getattr(s, name) for name in optional]
        + [dict(s.notes).get(name, t.groups.get(name)) for name in extras]
        for t, s in pairs
    )
    return table_bytes(["video", *times, "label", *optional, *extras], rows, path.suffix)
