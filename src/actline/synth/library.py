"""The table of motions, and the labelled spans that it names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from actline.core.errors import ActlineError, Problems, noting
from actline.core.files import find_files
from actline.core.grid import to_frame
from actline.core.progress import with_progress
from actline.core.timeline import Segment
from actline.formats.mocap.amc import read_amc
from actline.formats.mocap.bvh import read_bvh
from actline.formats.mocap.take import Array
from actline.formats.tables.reading import Row, read_table
from actline.synth import motion as m
from actline.synth.editing import retime, vary
from actline.synth.joints import JointNames
from actline.synth.made import MADE
from actline.synth.postures import STANDING, Posture, is_steady, posture_of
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
_MADE, _MADE_SPANS = "actline:", 300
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
    start_s: float = 0

    @cached_property
    def start(self) -> Posture:
        return posture_of(self.motion[0])

    @cached_property
    def end(self) -> Posture:
        return posture_of(self.motion[-1])

    @property
    def is_one_way(self) -> bool:
        """Whether it ends in another posture than it began in, so that it cannot repeat."""
        return self.start != self.end and not self.is_steady

    @cached_property
    def is_steady(self) -> bool:
        return is_steady(self.motion)

    def varied(self, rng: np.random.Generator, *, mirror: bool) -> Array:
        """Returns the motion as somebody else might do it."""
        is_upright = self.start == self.end == STANDING and not self.take.startswith(_MADE)
        return (vary if is_upright else retime)(self.motion, rng, mirror=mirror)


def read_spans(table: Path, names: JointNames, encoding: str | None = None) -> list[Span]:
    """Reads every motion that a table names, each file once.

    Raises:
        Problems: With every bad row and file.
    """
    by_take = defaultdict(list)
    problems: list[str] = []
    spans = []
    for row in _read_rows(table, encoding):
        if row["file"].startswith(_MADE) and row["label"]:
            with noting(problems):
                spans += _made(row)
        elif row["file"] and row["label"]:
            by_take[row["file"], row["skeleton"], row["fps"], row["up"]].append(row)
        else:
            problems.append(f"{row.origin}: no {'label' if row['file'] else 'file'} is given. Fill it in.")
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


def read_takes(source: Path, names: JointNames, encoding: str | None = None) -> dict[str, tuple[Array, list[Segment]]]:
    """Returns whole takes with their labelled spans, by name: of a table, a BVH file or a folder of those."""
    if source.is_dir() or source.suffix.lower() == ".bvh":
        folder = source if source.is_dir() else source.parent
        files = find_files(source, [".bvh"]) if source.is_dir() else [source]
        return {path.relative_to(folder).as_posix(): (retarget(read_bvh(path), names), []) for path in files}
    takes: dict[str, tuple[Array, list[Segment]]] = {}
    for row in _read_rows(source, encoding, ["file"]):
        if row["file"] and not row["file"].startswith(_MADE):
            if row["file"] not in takes:
                takes[row["file"]] = _read_motion(row, source.parent, names), []
            motion, spans = takes[row["file"]]
            span = _span(row, motion)
            spans.append(Segment(span.start_s, span.start_s + len(span.motion) / m.RATE, span.label))
    return takes


def _made(row: Row) -> list[Span]:
    if (name := row["file"].removeprefix(_MADE)) not in MADE:
        choices = ", ".join(_MADE + name for name in MADE)
        raise ActlineError(f"{row.origin}: there is no motion '{row['file']}'. Choose from {choices}.")
    rng = np.random.default_rng([list(MADE).index(name)])
    motions = (MADE[name](rng).astype(np.float32) for _ in range(_MADE_SPANS))
    return [Span(motion, row["label"], row["performer"] or "actline", row["file"]) for motion in motions]


def _read_rows(table: Path, encoding: str | None, needed: Sequence[str] = ("file", "label")) -> list[Row]:
    rows = read_table(table, _COLUMNS, needed, encoding)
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
    return Span(motion[frames].copy(), row["label"], row["performer"], row["file"].replace("\\", "/"), start)
