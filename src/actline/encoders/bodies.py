"""Pose files to whole bodies: the chosen points of each individual, with the missing ones bridged."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from actline.core.grid import Floats, runs
from actline.core.poses import Poses, Skeleton

_BRIEF_GAP_S = 0.3


@dataclass(frozen=True)
class Individual:
    """One individual. Lengths are in the recording's usual radius of a body.

    Attributes:
        points: `(frames, points, 2 or 3)`.
        found: `(frames, points)`: false where a point was bridged.
        rate: Frames a second.
        unit: That radius, in the file's own units.
    """

    points: Floats
    found: NDArray[np.bool_]
    rate: float
    unit: float = 1

    @cached_property
    def centre(self) -> Floats:
        return self.points.mean(1, keepdims=True)

    @property
    def offsets(self) -> Floats:
        return self.points - self.centre


def find_bodies(poses: Poses, skeleton: Skeleton) -> tuple[dict[str, Individual], Floats]:
    """Returns the individuals by name, and the landmarks, `(frames, landmarks, 2 or 3)`, in the same unit."""
    rate = poses.rate or 1
    own = [poses.points.index(name) for name in skeleton.points]
    bodies = {}
    for name in poses.individuals():
        subject = poses.subjects.index(name)
        found = poses.confidence[:, subject, own] > 0
        bodies[name] = Individual(_bridged(poses.places[:, subject, own], found, rate), found, rate)
    unit = np.float32(_usual_radius(bodies.values()))
    marks = np.zeros((len(poses), len(skeleton.landmarks), skeleton.dimensions), np.float32)
    for place, point in enumerate(map(poses.points.index, skeleton.landmarks)):
        subject = (poses.confidence[:, :, point] > 0).sum(0).argmax()
        marks[:, place] = _interpolated(poses.places[:, subject, point], poses.confidence[:, subject, point] > 0)
    return {
        name: replace(body, points=body.points / unit, unit=float(unit)) for name, body in bodies.items()
    }, marks / unit


def _bridged(places: Floats, found: NDArray[np.bool_], rate: float) -> Floats:
    """Across a brief gap a point goes straight. Across a long one it keeps its place on the body, which moves on."""
    straight = np.stack([_interpolated(places[:, n], found[:, n]) for n in range(found.shape[1])], 1)
    known = found.copy()
    for column in known.T:
        starts, ends = runs(column)
        column |= np.repeat(ends - starts <= _BRIEF_GAP_S * rate, ends - starts) & column.any()
    weights = known[..., None].astype(np.float32)
    centre = _interpolated((straight * weights).sum(1) / np.maximum(weights.sum(1), 1), known.any(1))
    offsets = [_interpolated(straight[:, n] - centre, known[:, n]) for n in range(known.shape[1])]
    return centre[:, None] + np.stack(offsets, 1)


def _interpolated(values: Floats, known: Any) -> Floats:
    """Fills `(frames, numbers)` linearly between the known frames; with zeros if there is none."""
    if not known.any():
        return np.zeros(values.shape, np.float32)
    frames = np.arange(len(values))
    return np.stack([np.interp(frames, frames[known], column[known]) for column in values.T], 1, dtype=np.float32)


def _usual_radius(bodies: Iterable[Individual]) -> float:
    """Measures the frames in which most is seen. Bodies of one point have only their range to go by."""
    radii, ranges = [], []
    for body in bodies:
        counts = body.found.sum(1)
        radii.append(np.linalg.norm(body.offsets[counts >= max(np.median(counts), 1)], axis=-1).mean(1))
        ranges.append(np.linalg.norm(np.ptp(body.centre, axis=0)))
    seen = np.concatenate(radii)
    return float((np.median(seen) if len(seen) else 0) or max(ranges) / 20 or 1)
