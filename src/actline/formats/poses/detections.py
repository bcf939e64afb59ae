"""From the bodies that a tool found in each frame to subjects who last."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.core.poses import Poses

MAX_FRAMES = 5_000_000
_MOST_NUMBERS = 1_000_000_000


class Detection(NamedTuple):
    """A body in a frame: `(points, 3)` of x, y and confidence, and whose it is if the tool says."""

    frame: int
    values: Floats
    name: str | None = None


def poses_of(detections: Sequence[Detection], points: Sequence[str], path: Path, frames: int | None = None) -> Poses:
    """Keeps the tool's names, unless it gave none or a new one after each gap. `frames` is the count, if known."""
    by_frame = defaultdict(list)
    for detection in detections:
        by_frame[detection.frame].append(detection)
    count = frames or max(by_frame, default=-1) + 1
    most = max(map(len, by_frame.values()), default=1)
    if count > MAX_FRAMES or count * most * len(points) * 6 > _MOST_NUMBERS or min(by_frame, default=0) < 0:
        raise ActlineError(f"{path} has frame number {count - 1}; the limit is {MAX_FRAMES:,}. Number them from 0.")
    names = [name for name in dict.fromkeys(detection.name for detection in detections) if name is not None]
    is_named = len({(d.frame, d.name) for d in detections if d.name is not None}) == len(detections)
    if not (is_named and 0 < len(names) <= 2 * most):
        is_named = False
        names = [str(number + 1) for number in range(most)]
    table = np.zeros((count, len(names), len(points), 3), np.float32)
    last_seen = np.full((len(names), 2), np.nan)
    for frame, found in sorted(by_frame.items()):
        subjects = [names.index(one.name or "") for one in found] if is_named else _nearest(found, last_seen)
        table[frame, subjects] = [one.values for one in found]
    confidence = np.where(np.isfinite(table).all(-1), table[..., 2].clip(0, 1), np.float32(0))
    return Poses(table[..., :2], confidence, tuple(points), tuple(names), is_sparse=frames is None)


def _nearest(found: Sequence[Detection], last_seen: Floats) -> list[int]:
    """Gives each body to the subject who was last seen nearest to it, and notes the new places."""
    if len(last_seen) == 1:
        return [0]
    from scipy.optimize import linear_sum_assignment

    values = np.nan_to_num([one.values for one in found])
    is_seen = (values[..., 2:] > 0) & values[..., :1].astype(bool)
    centres = (values[..., :2] * is_seen).sum(1) / np.maximum(is_seen.sum(1), 1)
    distances = np.linalg.norm(centres[:, None] - last_seen, axis=-1)
    subjects = linear_sum_assignment(np.nan_to_num(distances, nan=1e9))[1]
    last_seen[subjects] = centres
    return subjects.tolist()
