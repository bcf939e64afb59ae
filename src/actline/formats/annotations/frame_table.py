"""Tables with a row for each frame or time, and a label column or a 0/1 column for each action.

DeepEthogram, SimBA, Solomon Coder, EthoVision and BORIS's binary table have this form.
"""

import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actline.core.errors import ActlineError, raise_any
from actline.core.grid import Floats, runs, to_frame
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.timeline import Segment, Timeline, Unit
from actline.formats.annotations import ethovision
from actline.formats.annotations.frame_columns import Signal, is_predicted, signals_of
from actline.formats.annotations.frame_header import find_frame_tables
from actline.formats.annotations.frames import TRACK_OF, check_writable, guess_mark
from actline.formats.annotations.segments import subject_column
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.clock import Clock
from actline.formats.tables.columns import is_person
from actline.formats.tables.reading import Table
from actline.formats.tables.roles import rows_by_video, with_its_video
from actline.formats.tables.writing import table_bytes
from actline.formats.text import NotAnnotations, check_count

log = logging.getLogger(__name__)

# Rounded times make steps uneven by up to this share. Of the steps, so many must be even, and the others longer.
_UNEVEN, _MOSTLY = 0.4, 0.7
_LATEST, _MOST_FAULTS = 1e12, 20
# Quiet time at either end is a gap, unless it is so long that the labels would seem to stop early.
_LONG_QUIET = {"seconds": 5, "frames": 125}


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    found = [(table, signals_of(table, options)) for table in find_frame_tables(file.sheets, options)]
    found = [(table, signals) for table, signals in found if signals]
    if not found:
        return None
    file.note_other_sheets([table for table, _ in found])
    is_marked = guess_mark(file.path).exists()
    return [
        replace(timeline, video=timeline.video or ethovision.video_of(table) or table.sheet.name * (len(found) > 1))
        for table, signals in found
        for timeline in _read(table, signals, options, is_guess=is_marked or is_predicted(table, signals))
    ]


def _read(table: Table, signals: Sequence[Signal], options: ReadOptions, *, is_guess: bool) -> Iterator[Timeline]:
    faults: dict[int, str] = {}
    moments, unit = _moments(table, options, faults)
    table = with_its_video(table, moments.tolist(), options)
    videos = rows_by_video(table, faults)
    raise_any(faults[row] for row in sorted(faults)[:_MOST_FAULTS])
    people = [name for name in filter(is_person, table.columns) if name not in {own.column for own in signals}]
    subject = subject_column(table, videos, people)
    lanes = [list(_lanes(table, rows, subject)) for rows in videos]
    every_lane = [rows for own in lanes for _, _, rows in own]
    if options.labels_format is None and not any(signal.repeats(rows) for signal in signals for rows in every_lane):
        raise NotAnnotations(
            f"{table.sheet.place}: no label lasts two rows, so the rows may be events, not frames. Give each a start "
            "and an end, or pass --labels-format frame-table."
        )
    for own, (first, *_) in zip(lanes, videos, strict=True):
        segments: list[Segment] = []
        for who, track, rows in own:
            grid = _Grid.of(table, rows[np.argsort(moments[rows], kind="stable")], moments, unit)
            for signal in signals:
                segments += grid.segments(signal, who, signal.track or track)
                check_count(table.sheet.path, len(segments))
        video = table["video"][first] if "video" in table.columns else ""
        groups = {name: table[name][first] for name in people if name != subject and table[name][first]}
        yield grid.completed(Timeline(segments, video, grid.length, unit, groups), is_guess=is_guess)


def _moments(table: Table, options: ReadOptions, faults: dict[int, str]) -> tuple[Floats, Unit]:
    """Returns when each row is. Without a column for that, it is a frame."""
    if "time" not in table.headers:
        return np.arange(len(table), dtype=float), "frames"
    clock = Clock(table, ["time"], options)
    times = clock.values("time", faults)
    clock.warn_of_a_guess(times[-1:])
    moments = np.array(times, float) + ethovision.lead_of(table)
    if not (np.abs(moments) < _LATEST).all():
        raise ActlineError(f"{table.origin(int(np.abs(moments).argmax()))}: that is no time in a video. Correct it.")
    return moments, clock.unit


def _lanes(table: Table, rows: list[int], subject: str) -> Iterator[tuple[str, str, NDArray[np.intp]]]:
    if not subject and "track" not in table.columns:
        yield "", "", np.array(rows)
        return
    subjects, tracks = table[subject], table["track"]
    ordered = sorted(rows, key=lambda row: (subjects[row], tracks[row]))
    for key, own in itertools.groupby(ordered, lambda row: (subjects[row], tracks[row])):
        yield *key, np.array(list(own))


class _Grid(NamedTuple):
    """Rows in time order, each of which lasts until the next or, before a gap, for a step."""

    table: Table
    rows: NDArray[np.intp]
    starts: Floats
    ends: Floats
    unit: str

    @classmethod
    def of(cls, table: Table, rows: NDArray[np.intp], moments: Floats, unit: str) -> "_Grid":
        starts = moments[rows]
        steps = np.diff(starts)
        step = float(np.median(steps)) if len(steps) else 1.0
        is_even = np.abs(steps - step) <= _UNEVEN * step
        is_short = ~is_even & (steps < step) if unit == "seconds" else steps < step
        if step <= 0 or (len(steps) and (is_even.mean() < _MOSTLY or not steps.all() or is_short.mean() > 0.05)):
            odd = rows[1 + np.argmin(is_even & (steps > 0))]
            raise ActlineError(
                f"{table.origin(odd)}: a row has one time, and the rows are not evenly spaced. For events, add an end "
                "column, which equals the start for a point; or a column that says start, stop or point."
            )
        if unit == "frames" and starts[0] == step == 1:
            starts = starts - 1
        last = float(np.mean(steps[is_even])) if unit == "seconds" and len(steps) else step
        ends = np.append(np.where(is_even | is_short, starts[1:], starts[:-1] + last), starts[-1] + last)
        return cls(table, rows, starts.round(6), ends.round(6), unit)

    @property
    def length(self) -> float | None:
        """The recording's, if there is a row for each frame from the first."""
        return len(self.rows) if self.unit == "frames" and self.ends[-1] == len(self.rows) else None

    def segments(self, signal: Signal, subject: str, track: str) -> Iterator[Segment]:
        codes = signal.codes[self.rows]
        stretches = np.append(0, np.cumsum(self.starts[1:] > self.ends[:-1]))
        firsts, ends = runs(codes + stretches * len(signal.labels))
        number = int if self.unit == "frames" else float
        for first, end in zip(firsts.tolist(), ends.tolist(), strict=True):
            if label := signal.labels[codes[first]]:
                span = number(self.starts[first]), number(self.ends[end - 1])
                yield Segment(*span, label, track, None, "", self.table.origin(self.rows[first]), subject)

    def completed(self, timeline: Timeline, *, is_guess: bool) -> Timeline:
        """Says what the time without an action is. Rows that are missing among quiet ones were not looked at."""
        number = int if self.unit == "frames" else float
        first, last = number(self.starts[0]), number(self.ends[-1])
        marks = dict.fromkeys(s for s in timeline if s.label == UNLABELLED)
        timeline = timeline.having([*(s for s in timeline if s.label != UNLABELLED), *marks])
        holes = np.flatnonzero(self.starts[1:] > self.ends[:-1])
        gaps = [Segment(number(self.ends[row]), number(self.starts[row + 1]), UNLABELLED) for row in holes]
        quiet = Timeline([Segment(first, last, BACKGROUND)]).subtract([*gaps, *timeline.changed(track="", subject="")])
        if gaps:
            meaning = "not looked at" if quiet else "background"
            log.warning(
                "%s: rows are missing in %d places, which count as %s.", self.table.sheet.place, len(gaps), meaning
            )
        if is_guess:  # whose gaps would pass as a person's word
            return timeline.having([*timeline, *quiet]).as_guess()
        ends = [s for s in quiet if (s.start == first or s.end == last) and s.duration >= _LONG_QUIET[self.unit]]
        return timeline.having([*timeline, *ends, *(gaps if quiet else [])])


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    """Returns DeepEthogram's table: the frame, `background`, and each action. Time that nobody has seen is -1."""
    timeline = check_writable(timelines[0].where(lambda s: s.end > 0 or not s.is_action), path, fps)
    rate = 1 if timeline.unit == "frames" else fps or 0
    actions = sorted({(s.track, s.label) for s in timelines[0] if s.is_action})
    cells = np.zeros((to_frame(timeline.extent, rate), len(actions)), np.int8)
    is_unseen = np.zeros(len(cells), bool)
    for segment in sorted(timeline, key=lambda s: s.is_action):
        frames = slice(to_frame(segment.start, rate), to_frame(segment.end, rate))
        if segment.label == UNLABELLED:
            cells[frames, [place for place, (track, _) in enumerate(actions) if segment.track in ("", track)]] = -1
            is_unseen[frames] = True
        elif segment.is_action:
            cells[frames, actions.index((segment.track, segment.label))] = 1
    background = np.where((cells == 1).any(1), 0, np.where(is_unseen, -1, 1))
    names = [f"{track}{TRACK_OF}{label}" if track else label for track, label in actions]
    rows = np.column_stack([np.arange(len(cells)), background, cells])
    return table_bytes(["frame", BACKGROUND, *names], map(np.ndarray.tolist, rows), ".csv")
