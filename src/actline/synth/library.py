"""The table of motions, and the labelled spans that it names."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from actline.core.errors import ActlineError, Problems
from actline.core.grid import to_frame
from actline.core.progress import with_progress
from actline.formats.mocap.amc import read_amc
from actline.formats.mocap.bvh import read_bvh
from actline.formats.mocap.take import Array
from actline.formats.tables.reading import Row, read_table
from actline.synth import motion as m
from actline.synth.joints import JointNames
from actline.synth.retarget import retarget

_COLUMNS = {
    "file": ["motion", "path", "filename"],
    "skeleton": ["asf"],
    "label": ["class", "action", "activity"],
    "start_s": ["start", "start_time", "start_sec", "start_seconds", "begin", "from"],
    "end_s": ["end", "end_time", "end_sec", "end_seconds", "stop", "to"],
    "performer": ["subject", "actor", "person"],
    "fps": ["frame_rate"],
    "up": ["up_axis"],
}
_TIME_COLUMN = re.compile(r"^(start|end|begin|stop|first|last|onset|offset)|[\W_](start|end)$")
_SHORTEST_S = 0.2
# Times are often rounded to the frames of another rate.
_OVERRUN_S = 0.1


@dataclass(frozen=True)
class Span:
    """A labelled stretch of one take. `take` is its file as the table names it."""

    motion: Array
    label: str
    performer: str
    take: str


def read_spans(table: Path, names: JointNames, encoding: str | None = None) -> list[Span]:
    """Reads every motion that a table names, each file once.

    Raises:
        Problems: With every bad row and file.
    """
    by_take = defaultdict(list)
    problems = []
    for row in _read_rows(table, encoding):
        if row["file"] and row["label"]:
            by_take[row["file"], row["skeleton"], row["fps"], row["up"]].append(row)
        else:
            problems.append(f"{row.origin}: no {'label' if row['file'] else 'file'} is given. Fill it in.")
    spans = []
    faults = defaultdict(list)
    for rows in with_progress(by_take.values(), "Reading motions", len(by_take)):
        try:
            motion = _read_motion(rows[0], table.parent, names)
        except ActlineError as error:
            faults[str(error).removeprefix(f"{rows[0].origin}: ")].append(f"{rows[0].origin} ({rows[0]['file']})")
            continue
        for row in rows:
            try:
                spans.append(_span(row, motion))
            except ActlineError as error:
                problems.append(str(error))
    for fault, (first, *others) in faults.items():
        problems.append(f"{first}{f' and {len(others)} more' * bool(others)}: {fault}")
    if problems or not spans:
        raise Problems(problems or [f"{table} has no rows. Add one for each labelled motion."])
    return spans


def _read_rows(table: Path, encoding: str | None) -> list[Row]:
    rows = read_table(table, _COLUMNS, ["file", "label"], encoding)
    # Passing over a column such as start_frame would give a whole take the label of a part of it.
    for column in rows[0] if rows else ():
        if column not in _COLUMNS and _TIME_COLUMN.search(column) and not {"start_s", "end_s"} <= rows[0].keys():
            raise ActlineError(f"{table}: '{column}' is not read. Give times in seconds, under start_s and end_s.")
    return rows


def _read_motion(row: Row, folder: Path, names: JointNames) -> Array:
    path, skeleton = (folder / row[column].replace("\\", "/") for column in ("file", "skeleton"))
    match path.suffix.lower():
        case ".bvh":
            take = read_bvh(path)
        case ".amc" if row["skeleton"]:
            take = read_amc(path, skeleton)
        case ".amc":
            raise ActlineError("an AMC file needs its skeleton. Name the ASF file in a column called skeleton.")
        case _:
            raise ActlineError("a motion file must end in .bvh or .amc. Export it as BVH.")
    if (fps := row.number("fps")) is not None:
        if not 1 <= fps <= 2000:
            raise ActlineError(f"fps is {fps:g}. Give the capture's frame rate, or leave it empty.")
        take = replace(take, fps=fps)
    if take.duration < _SHORTEST_S or take.fps < 1:
        raise ActlineError(f"it lasts {take.duration:.2f} s at {take.fps:g} fps. Use a longer take, or give its fps.")
    return retarget(take, names, row["up"].casefold())


def _span(row: Row, motion: Array) -> Span:
    duration = len(motion) / m.RATE
    start = row.number("start_s") or 0
    end = row.number("end_s")
    end = duration if end is None else end
    if start < 0 or end > duration + _OVERRUN_S or min(end, duration) - start < _SHORTEST_S - 1e-6:
        raise ActlineError(
            f"{row.origin}: {start:g} to {end:g} is not a span of at least {_SHORTEST_S} s within {row['file']}, "
            f"which lasts {duration:.2f} s. Give times in seconds, and the capture's rate in a column called fps."
        )
    frames = slice(to_frame(start, m.RATE), to_frame(end, m.RATE))
    return Span(motion[frames].copy(), row["label"], row["performer"], row["file"].replace("\\", "/"))
