"""Tables with a segment a row: our CSV, and the spreadsheets that people make."""

import itertools
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND
from actline.core.names import reserved_spelling, video_name
from actline.core.timeline import MODEL_SOURCE, Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.columns import COLUMNS, FRAMES, REMARKS, is_person, is_time, unit_of
from actline.formats.tables.reading import Row, Table, find_tables, header_key, missing_header
from actline.formats.tables.times import SECONDS_IN, decimal_mark, parse_number, parse_time
from actline.formats.tables.writing import table_bytes
from actline.formats.text import BadRows, Companion

log = logging.getLogger(__name__)

_SHAPES = [("start", "end", "label"), ("start", "duration", "label")]
_OURS = ["video", "start", "end", "label", "track", "confidence", "source", "subject"]
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|REF!|VALUE!|DIV/0!)")


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    """Reads a table that has a header. In a workbook, sheets that name no video are each about one."""
    path, sheets = file.path, file.sheets
    columns = COLUMNS
    if options.label_column:
        columns = {"label": [options.label_column, "label"]} | {k: v for k, v in COLUMNS.items() if k != "label"}
    for shape in _SHAPES:
        if tables := find_tables(sheets, columns, shape):
            return [
                replace(timeline, video=timeline.video or (table.name if len(tables) > 1 else ""))
                for table in tables
                for timeline in read_rows(table, options)
            ]
    if find_tables(sheets, {"total": ["total_s", "total_frames"]}, ["video", "label", "count", "total"]):
        raise Companion(f"{path} is a summary, which has no segments.")
    error = missing_header(path, sheets, columns, _SHAPES[0])
    raise type(error)(f"{error} --label-column names the label's column." if "called label" in str(error) else error)


def read_rows(table: Table, options: ReadOptions) -> list[Timeline]:
    """Turns rows with the canonical columns into a timeline for each video."""
    rows = table.rows
    clock = _TimeCells(table, options)
    if rows and header_key(rows[0]["start"]) in (*SECONDS_IN, FRAMES):
        raise ActlineError(f"{rows[0].origin}: this row holds units. Put them in the header, as in 'start (s)'.")
    videos, problems = _by_video(rows)
    extras = [n for n in table.headers if n not in COLUMNS and n not in REMARKS and not is_time(n)]
    subject = _subject_column(videos, extras)
    extras = [name for name in extras if name != subject]
    scored = all(_confidence(row) is not None for row in rows if row["confidence"])
    sources = {row["source"].casefold() for row in rows}
    if sources <= {"", MODEL_SOURCE}:
        extras = [name for name in extras if name != "source"]
    if sources == {""} and "source" in table.headers:
        scored = False  # somebody has accepted every prediction by clearing its source
    timelines = []
    for members in videos:
        segments = []
        for row in members:
            try:
                start, end = (0, 0) if _says_only_watched(row) else clock.span(row)
                confidence = _confidence(row) if scored and row["confidence"] else None
                source = MODEL_SOURCE if row["source"].casefold() == MODEL_SOURCE else ""
                segments.append(
                    Segment(start, end, _label(row), row["track"], confidence, source, row.origin, row[subject])
                )
            except ActlineError as error:
                problems.append(str(error))
        groups = {name: values.pop() for name in extras if len(values := _values(members, name)) == 1}
        segments = [s for s in segments if s.end or s.label != BACKGROUND or s.is_guess]
        timelines.append(Timeline(segments, members[0]["video"], None, FRAMES if clock.frames else "seconds", groups))
    if problems:
        raise BadRows(problems, timelines)
    if clock.frames and options.last_frame is None:
        _refuse_unclear_ends(timelines)
    return timelines


class _TimeCells:
    """Reads the time cells of one table, in seconds or, if `frames`, as frame numbers."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.headers = table.headers
        self.options = options
        self.names = ["start", "end" if "end" in table.headers else "duration"]
        cells = [row[name] for row in table.rows for name in self.names if row[name]]
        stated = [unit_of(name, table.headers[name]) for name in self.names]
        given = FRAMES if options.unit == FRAMES else SECONDS_IN.get(options.unit or "")
        shared = stated[0] or stated[1] or given or 1.0
        self.units = {name: unit or shared for name, unit in zip(self.names, stated, strict=True)}
        self.clocks = any(":" in cell for cell in cells)
        self.unstated = not (stated[0] or stated[1] or given)
        self.frames = all(unit == FRAMES for unit in self.units.values()) and not self.clocks
        self.decimal = decimal_mark(cells)
        self.two_parts = any(cell.count(":") == 1 for cell in cells)
        if self.unstated and cells and all(map(str.isdecimal, cells)) and max(map(float, cells)) >= 1000:
            place = table.rows[0].origin.rpartition(":")[0]
            log.warning("%s: times are read as seconds. If they are frames or milliseconds, pass --unit.", place)

    def span(self, row: Row) -> tuple[float, float]:
        try:
            start, other = (self._value(row, name) for name in self.names)
        except ActlineError as error:
            raise ActlineError(f"{row.origin}: {error}") from error
        return start, round(start + other, 9) if self.names[1] == "duration" else other

    def _value(self, row: Row, name: str) -> float:
        text = row[name]
        unit = self.units[name]
        header = self.headers[name]
        if not text:
            raise ActlineError(f"'{header}' is empty. Fill it in; a point event ends when it starts.")
        decimal = self.decimal
        if decimal is None:
            # Frames and milliseconds are whole, so a mark in them is for thousands.
            decimal = "neither" if unit in (FRAMES, 0.001) else row.decimal if "," in text else "."
        number = parse_number(text, decimal)
        if number is None:
            return self._time(text, header, decimal)
        if self.clocks and self.unstated and re.fullmatch(r"\d+[.,][0-5]\d", text) and self.two_parts:
            raise ActlineError(f"'{text}' stands among times like 1:30. Write it with a colon too.")
        if not isinstance(unit, str):
            return number if unit == 1 else round(number * unit, 9)
        if not number.is_integer():
            raise ActlineError(f"'{header}' is {text}, which is no frame number. Check the header and --unit.")
        frame = int(number) + (name == "end" and self.options.last_frame == "included")
        if self.frames:
            return frame
        if self.options.fps is None:
            raise ActlineError(f"'{header}' counts frames, and other cells hold times. Pass --fps.")
        return frame / self.options.fps

    def _time(self, text: str, header: str, decimal: str | None) -> float:
        seconds = None if self.frames else parse_time(text, decimal, self.options.fps)
        if seconds is None:
            examples = "a frame number" if self.frames else "the time since the video began, as 90.5 or 1:30.5"
            raise ActlineError(f"'{header}' is '{text[:60]}'. Write {examples}.")
        if self.two_parts and seconds >= 24 * 3600 and re.fullmatch(r"\d+:\d\d:00", text):
            raise ActlineError(f"'{text}' is how Excel rewrites {text[:-3]}. Write 0:{text[:-3]} for minutes.")
        return seconds


def _says_only_watched(row: Row) -> bool:
    """A row of background without times says that its video was watched, even if it has no other row."""
    return reserved_spelling(row["label"]) == BACKGROUND and not (row["start"] or row["end"] or row["duration"])


def _by_video(rows: list[Row]) -> tuple[list[list[Row]], list[str]]:
    """Groups the rows. Where each name is written only once, as in merged cells, it holds for the rows below."""
    names = [row["video"] for row in rows if row["video"]]
    tidy = {name: video_name(name) for name in set(names)}
    once = len(tidy) == len(names)
    videos = defaultdict(list)
    problems = []
    name = ""
    for row in rows:
        name = row["video"] or (name if once else "")
        if names and not name:
            problems.append(f"{row.origin}: the video is not named. Fill it in.")
        else:
            videos[tidy.get(name, "")].append(row)
    return list(videos.values()), problems


def _values(rows: list[Row], name: str) -> set[str]:
    return {row[name] for row in rows} - {""}


def _subject_column(videos: list[list[Row]], extras: list[str]) -> str:
    """Returns the column that says who acts, or nothing. One that only says who is in each video is not that."""
    people = [name for name in extras if is_person(name)]
    changing = (name for name in people if any(len(_values(rows, name)) > 1 for rows in videos))
    # In our own tables, an empty subject among others is the group's.
    is_mixed = any(
        {bool(row["subject"]) for row in rows} == {True, False} and _values(rows[1:], "subject") for rows in videos
    )
    return next(changing, "subject" if is_mixed else "")


def _label(row: Row) -> str:
    if not row["label"]:
        raise ActlineError(f"{row.origin}: the label is empty. Fill it in, or delete the row.")
    if _SPREADSHEET_ERROR.fullmatch(row["label"]):
        raise ActlineError(f"{row.origin}: the label is a spreadsheet's error, {row['label']}. Type it again as text.")
    return reserved_spelling(row["label"])


def _confidence(row: Row) -> float | None:
    text = row["confidence"]
    value = parse_number(text.removesuffix("%").strip().replace(",", "."), ".")
    value = value / 100 if value and text.endswith("%") else value
    return value if value is not None and 0 <= value <= 1 else None


def _refuse_unclear_ends(timelines: list[Timeline]) -> None:
    pairs = [pair for t in timelines for track in t.tracks for pair in itertools.pairwise(t.only(track))]
    apart = [(a, b) for a, b in pairs if b.start == a.end + 1]
    if 2 * len(apart) > len(pairs) and not any(b.start == a.end for a, b in pairs):
        first, second = apart[0]
        raise ActlineError(
            f"{first.origin}: '{first.label}' ends at frame {first.end}, and the next starts at {second.start}. Pass "
            "--last-frame included if an end frame belongs to its segment, or --last-frame excluded if it is a gap."
        )


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    """Returns our table: CSV, or TSV or xlsx by the suffix. A video without segments gets an empty background."""
    pairs = [(t, s) for t in timelines for s in t.segments or [Segment(0, 0, BACKGROUND)]]
    optional = [name for name in _OURS[4:] if any(getattr(s, name) not in ("", None) for _, s in pairs)]
    groups = list(dict.fromkeys(n for t in timelines for n in t.groups if n not in _OURS[:4] + optional))
    frames = any(t.unit == FRAMES for t in timelines)
    times, number = (["start_frame", "end_frame"], round) if frames else (["start", "end"], float)
    rows = (
        [t.video, number(s.start), number(s.end), s.label]
        + [getattr(s, name) for name in optional]
        + [t.groups.get(name) for name in groups]
        for t, s in pairs
    )
    return table_bytes(["video", *times, "label", *optional, *groups], rows, path.suffix)
