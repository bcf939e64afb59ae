"""DeepLabCut's CSV and HDF5, of one animal or several, in two dimensions or three. Lightning Pose writes this CSV too.

Its HDF5 is read with h5py and not with pandas, which would run any code that the file holds.
"""

import io
import itertools
import pickle
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from actline.core.grid import Floats
from actline.core.poses import Poses
from actline.formats.poses.detections import MAX_FRAMES
from actline.formats.tables.numbers import numbers_after
from actline.formats.tables.sheets import read_sheets

# Unlike the other tools, it places every point in every frame, seen or not.
_LEAST_LIKELIHOOD = 0.1
# It gives the landmarks of the scene to an individual of this name.
_SCENE = "single"
_MOST_HEADER_ROWS = 10
_NUMBERS = ("x", "y", "z", "likelihood")


class _Column(NamedTuple):
    subject: str
    point: str
    number: str


def read_deeplabcut(path: Path) -> Poses:
    for sheet in read_sheets(path):
        header: dict[str, Sequence[str]] = {}
        for line in itertools.islice(sheet, _MOST_HEADER_ROWS):
            if line.cells:
                header[line.cells[0].lower()] = line.cells[1:]
            if "coords" in header:
                owners = header.get("individuals", itertools.repeat(""))
                columns = map(_Column, owners, header["bodyparts"], map(str.lower, header["coords"]))
                used = {place: column for place, column in enumerate(columns, 1) if column.number in _NUMBERS}
                table = numbers_after(sheet, line, [0, *used])
                return _poses(list(used.values()), table[:, 0], table[:, 1:])
    raise ValueError("no header row starts with 'coords'")


def is_deeplabcut_hdf5(path: Path) -> bool:
    import h5py

    with suppress(OSError), h5py.File(path) as file:
        return any("pandas_type" in group.attrs for group in file.values())
    return False


def read_deeplabcut_hdf5(path: Path) -> Poses:
    """Reads either of the two ways in which pandas stores a table."""
    import h5py

    with h5py.File(path) as file:
        group = next(group for group in file.values() if "pandas_type" in group.attrs)
        if "table" in group:
            table = group["table"][:]
            blocks = [name for name in table.dtype.names if name.startswith("values_block")]
            headers = [header for name in blocks for header in _unpickled(group["table"].attrs[f"{name}_kind"])]
            frames = table["index"]
            values = np.hstack([table[name] for name in blocks])
        else:
            blocks = [f"block{number}" for number in range(group.attrs["nblocks"])]
            headers = [header for name in blocks for header in _headers(group, f"{name}_items")]
            frames = group["axis1"][:]
            values = np.hstack([group[f"{name}_values"][:] for name in blocks])
    columns = [_Column(header[1] if len(header) > 3 else "", header[-2], header[-1].lower()) for header in headers]
    used = [place for place, column in enumerate(columns) if column.number in _NUMBERS]
    return _poses([columns[place] for place in used], frames, values[:, used])


def _headers(group: Any, name: str) -> Iterable[tuple[str, ...]]:
    levels = range(group.attrs[f"{name}_nlevels"])
    rows = (group[f"{name}_level{level}"][:][group[f"{name}_label{level}"][:]] for level in levels)
    return zip(*([cell.decode() for cell in row] for row in rows), strict=True)


class _PlainValues(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(f"its header holds a {module}.{name}, and only text is read")


def _unpickled(content: bytes) -> Any:
    return _PlainValues(io.BytesIO(content)).load()


def _poses(columns: Sequence[_Column], frames: Floats, values: Floats) -> Poses:
    numbers = [name for name in _NUMBERS if any(column.number == name for column in columns)]
    counts = Counter(column[:2] for column in set(columns))
    if numbers[:2] != ["x", "y"] or set(counts.values()) != {len(numbers)} or len(set(columns)) < len(columns):
        raise ValueError("each body part needs the columns x, y and likelihood, once")
    if not len(frames) or not ((frames >= 0) & (frames <= MAX_FRAMES) & (frames == frames.round())).all():
        raise ValueError("its rows don't start with frame numbers, as those of analyze_videos do")
    subjects = sorted({column.subject for column in columns})
    points = sorted({column.point for column in columns})
    table = np.full((int(frames.max()) + 1, len(subjects), len(points), len(numbers)), np.nan, np.float32)
    places = [(subjects.index(c.subject), points.index(c.point), numbers.index(c.number)) for c in columns]
    table[frames.astype(int)[:, None], *np.transpose(places)] = values
    likelihood = table[..., -1] if "likelihood" in numbers else np.float32(1)
    found = np.isfinite(table).all(-1) & (likelihood >= _LEAST_LIKELIHOOD)
    confidence = np.where(found, np.minimum(likelihood, 1), np.float32(0))
    landmarks = sorted(set(points) - {column.point for column in columns if column.subject != _SCENE})
    return Poses(table[..., : 2 + ("z" in numbers)], confidence, tuple(points), tuple(subjects), tuple(landmarks))
