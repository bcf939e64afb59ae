"""DeepLabCut's CSV, of one animal or several."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from actline.core.errors import ActlineError
from actline.core.poses import Poses
from actline.formats.poses.people import MAX_FRAMES
from actline.formats.tables.sheets import Line, read_sheets

_AXES = ("x", "y", "likelihood")
# Unlike the other tools, it places every point in every frame, seen or not.
_LEAST_LIKELIHOOD = 0.1
# It gives the landmarks of the scene to an individual of this name.
_SCENE = "single"


def read_deeplabcut(path: Path) -> Poses:
    for sheet in read_sheets(path):
        header: dict[str, Sequence[str]] = {}
        lines = iter(sheet)
        for line in lines:
            header[line.cells[0].lower()] = line.cells[1:]
            if "coords" in header:
                return _poses(header, lines, "," if sheet.delimiter == ";" else ".")
    raise ValueError("no header row starts with 'coords'")


def _poses(header: dict[str, Sequence[str]], lines: Iterable[Line], decimal: str) -> Poses:
    parts = header["bodyparts"]
    owners = header.get("individuals", [""] * len(parts))
    columns = [i for i, axis in enumerate(header["coords"]) if axis.lower() in _AXES]
    if not columns or set(Counter((owners[i], parts[i]) for i in columns).values()) != {len(_AXES)}:
        raise ValueError("each body part needs the columns x, y and likelihood")
    rows = {}
    for origin, cells, _ in lines:
        if not cells[0].isdigit() or int(cells[0]) > MAX_FRAMES:
            raise ActlineError(f"{origin}: '{cells[0]}' is not a frame number. Use the CSV of analyze_videos.")
        padded = [*cells[1:], *[""] * len(parts)]
        rows[int(cells[0])] = np.array([_coordinate(padded[i], decimal, origin) for i in columns], np.float32)
    subjects = sorted({owners[i] for i in columns})
    points = sorted({parts[i] for i in columns})
    table = np.zeros((max(rows, default=-1) + 1, len(subjects), len(points), 3), np.float32)
    for column, values in zip(columns, np.transpose(list(rows.values())), strict=False):
        axis = _AXES.index(header["coords"][column].lower())
        table[list(rows), subjects.index(owners[column]), points.index(parts[column]), axis] = values
    found = np.isfinite(table).all(-1) & (table[..., 2] >= _LEAST_LIKELIHOOD)
    landmarks = sorted(set(points) - {parts[i] for i in columns if owners[i] != _SCENE})
    return Poses(
        table[..., :2], np.where(found, table[..., 2].clip(0, 1), 0), tuple(points), tuple(subjects), tuple(landmarks)
    )


def _coordinate(cell: str, decimal: str, origin: str) -> float:
    try:
        return float(cell.replace(decimal, ".") or "nan")
    except ValueError:
        raise ActlineError(f"{origin}: '{cell}' is not a number. Export the file again.") from None
