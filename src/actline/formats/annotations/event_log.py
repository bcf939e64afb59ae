"""Logs with a row for each start, stop and point event, as Noldus's Observer and EthoVision export them."""

import logging
import re
from dataclasses import replace

from actline.core.errors import ActlineError, noting, raise_any
from actline.core.names import reserved_spelling
from actline.core.timeline import Segment, Timeline
from actline.formats.annotations import ethovision
from actline.formats.annotations.pairing import Pairing
from actline.formats.explaining import explain_columns
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.clock import Clock
from actline.formats.tables.columns import COLUMNS, TIME, is_person, is_time, named_columns
from actline.formats.tables.reading import Table, find_tables, first_lines, header_key
from actline.formats.tables.roles import rows_by_video, with_its_label, with_its_video

log = logging.getLogger(__name__)

_MARKS = {
    **dict.fromkeys(["start", "begin", "onset", "on"], "START"),
    **dict.fromkeys(["stop", "end", "offset", "off"], "STOP"),
    "point": "POINT",
}
# What BORIS calls nobody, and EthoVision its one animal.
_NOBODY, _THE_ONLY = "No focal subject", "Subject 1"


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    columns = {name: own for name, own in named_columns(options).items() if name not in ("start", "end")} | TIME
    columns["video"] = [*columns["video"], "Observation"]
    has_marks = any(_status(cell) for sheet in file.sheets for line in first_lines(sheet) for cell in line.cells)
    tables = find_tables(file.sheets, columns, ["time", "label"]) if has_marks else []
    logs = [(table, marks) for table in tables if (marks := _marks_column(table))]
    if not logs:
        return None
    file.note_other_sheets([table for table, _ in logs])
    return [
        replace(timeline, video=timeline.video or ethovision.video_of(table) or table.sheet.name * (len(logs) > 1))
        for table, marks in logs
        for timeline in _read(table, marks, options)
    ]


def _status(cell: str) -> str:
    return _MARKS.get(re.sub("state|event", "", header_key(cell)), "")


def _marks_column(table: Table) -> str:
    """Returns the column in which most cells say start, stop or point. On and off are also what a state can be."""
    for name, cells in table.columns.items():
        statuses = {cell: _status(cell) for cell in set(cells[:1000])}
        is_marks = 2 * sum(bool(statuses[cell]) for cell in cells[:1000]) > len(cells[:1000])
        if is_marks and name != "label":
            return name
        if is_marks and not {"on", "off"} & set(map(header_key, statuses)):
            raise ActlineError(
                f"{table.sheet.place}: '{table.headers[name]}' says start and stop. Name the column of the actions "
                "with --label-column."
            )
    return ""


def _read(table: Table, marks: str, options: ReadOptions) -> list[Timeline]:
    table = with_its_label(table, options, apart_from=[marks])
    if unnamed := table["label"].count(""):
        log.warning("%s: %d rows without an action are left out.", table.sheet.place, unnamed)
        table = table.only(table["label"])
    clock = Clock(table, ["time", *["duration"] * ("duration" in table.headers)], options)
    faults: dict[int, str] = {}
    lead = ethovision.lead_of(table)
    times = [round(time + lead, 9) for time in clock.values("time", faults)]
    table = with_its_video(table, times, options)
    videos = rows_by_video(table, faults)
    raise_any(faults[row] for row in sorted(faults))
    clock.warn_of_a_guess(times)
    events = _Events(table, marks, times, clock.values("duration", {}) if "duration" in table.headers else None)
    explain_columns(table, ["video", "time", "label", "track", marks, events.subject])
    problems: list[str] = []
    timelines = [replace(events.timeline(rows, problems), unit=clock.unit) for rows in videos]
    raise_any(problems)
    return timelines


class _Events:
    def __init__(self, table: Table, marks: str, times: list[float], lengths: list[float] | None) -> None:
        self._table = table
        self._times = times
        self._lengths = lengths
        self._marks = table[marks]
        self._statuses = list(map(_status, table[marks]))
        self._videos, self._tracks = table["video"], table["track"]
        others = [name for name in table.columns if name not in (*COLUMNS, "time", marks)]
        self.subject = next(filter(is_person, others), "")
        self._subjects = table[self.subject]
        self._modifiers = [table[name] for name in others if name.startswith("modifier")]
        timeless = (name for name in others if not is_time(name) and not re.match("date|time|modifier", name))
        self._extras = [name for name in timeless if name != self.subject]

    def timeline(self, rows: list[int], problems: list[str]) -> Timeline:
        values = {name: {self._table[name][row] for row in rows} for name in self._extras}
        groups = {name: min(own) for name, own in values.items() if len(own) == 1 and min(own)}
        noted = [name for name in values if name not in groups]
        has_stops = any(self._statuses[row] == "STOP" for row in rows)
        is_alone = len({self._subjects[row] for row in rows}) == 1
        pairing = Pairing()
        for row in sorted(rows, key=self._times.__getitem__):
            with noting(problems):
                event = self._event(row, noted, is_alone=is_alone)
                if self._statuses[row] == "POINT":
                    pairing.add(event, row)
                elif has_stops:
                    pairing.mark(event, event.track + dict(event.notes).get("modifiers", ""), row, self._statuses[row])
                else:
                    pairing.running[row] = event, row
        for key, (start, row) in list(pairing.running.items()):
            if self._lengths and self._lengths[row] > 0:
                pairing.add(replace(start, end=round(start.start + self._lengths[row], 9)), row)
                del pairing.running[key]
        if pairing.running and not has_stops:
            problems.append(f"{self._table.origin(rows[0])}: states start, and none stops. Export the stops too.")
        pairing.leave_out_the_running()
        return Timeline(pairing.segments, self._videos[rows[0]], groups=groups)

    def _event(self, row: int, noted: list[str], *, is_alone: bool) -> Segment:
        table, time = self._table, self._times[row]
        if not self._statuses[row]:
            raise ActlineError(f"{table.origin(row)}: '{self._marks[row]}' is not start, stop or point. Correct it.")
        subject = self._subjects[row]
        subject = "" if subject == _NOBODY or (subject == _THE_ONLY and is_alone) else subject
        notes = {name: table[name][row] for name in noted}
        notes["modifiers"] = "|".join(cells[row] for cells in self._modifiers if cells[row])
        said = tuple((name, text) for name, text in notes.items() if text)
        label = reserved_spelling(table["label"][row])
        return Segment(time, time, label, self._tracks[row], None, "", table.origin(row), subject, said)
