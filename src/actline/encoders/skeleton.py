"""Features of any skeleton, from each individual's point of view.

The view `body` stays the same wherever the animals are, however they are turned and however large they are. The view
`place` has what it leaves out, and counts only where a trial shows that it helps.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from actline.core.grid import Floats
from actline.core.poses import Poses, Skeleton
from actline.encoders.bodies import Individual, find_bodies

SKELETON_VIEWS = "body@1+place@1"
OPTIONAL_VIEW = "place@1"
_MOST_PAIRS = 200
_SMOOTHING_S = 0.05
_QUICKEST_RATE = 32


def usual_rate(fps: float) -> float:
    """Returns the rows a second to work at, for poses of this frame rate."""
    return round(fps / math.ceil(fps / _QUICKEST_RATE), 6)


def describe_individuals(poses: Poses, skeleton: Skeleton, rate: float, rows: int) -> dict[str, tuple[Floats, Floats]]:
    """Returns each individual's two views, `(rows, features)`, on a time grid."""
    bodies, marks = find_bodies(poses, skeleton)
    bodies = {name: replace(body, points=_smoothed(body.points, body.rate)) for name, body in bodies.items()}
    frames = ((np.arange(rows) + 0.5) * (poses.rate or rate) / rate).astype(int).clip(0, len(poses) - 1)
    views = {}
    for name, body in bodies.items():
        parts = [_own(body), _between(body, marks)]
        if skeleton.is_social:
            parts.append(_social(body, [other for other in bodies.values() if other is not body]))
        views[name] = np.hstack(parts, dtype=np.float32)[frames], _place(body)[frames]
    return views


def _own(body: Individual) -> Floats:
    """Its shape, how that changes, and how it moves along and across each of its points."""
    first, second = _some(*np.triu_indices(body.points.shape[1], 1))
    distances = _length(body.points[:, first] - body.points[:, second])
    velocity = _change(body.points, body.rate)
    travel = velocity.mean(1, keepdims=True)
    outwards = _direction(body.offsets)
    signed = [
        _change(distances, body.rate),
        (travel * outwards).sum(-1),
        _across(outwards, travel),
        _across(outwards, velocity - travel),
    ]
    sizes = [distances, _length(velocity), _length(travel), _length(_change(velocity, body.rate)) / 10]
    return np.hstack([*map(np.arcsinh, signed + sizes), np.arcsinh(np.abs(signed[-1])), body.found])


def _between(body: Individual, others: Floats) -> Floats:
    """How far its points are from others, `(frames, points, 2 or 3)`, and how fast that changes."""
    own, theirs = _some(*np.indices((body.points.shape[1], others.shape[1])).reshape(2, -1))
    distances = _length(body.points[:, own] - others[:, theirs])
    return np.arcsinh(np.hstack([distances, _change(distances, body.rate)]))


def _social(body: Individual, others: Sequence[Individual]) -> Floats:
    """Its relations with whoever is nearest in each frame, and what that one does. Alone, they are zeros."""
    if not others:
        return np.zeros_like(_pair(body, body))
    nearest = np.argmin([_length(other.centre - body.centre)[:, 0] for other in others], 0)
    rows = _pair(body, others[0])
    for number, other in enumerate(others[1:], 1):
        rows[nearest == number] = _pair(body, other)[nearest == number]
    return rows


def _pair(body: Individual, other: Individual) -> Floats:
    towards = _direction(other.centre - body.centre)
    travel, their_travel = (_change(one.centre, one.rate) for one in (body, other))
    gaps = np.stack([_length(body.points - point[:, None]).min(1) for point in other.points.swapaxes(0, 1)], 1)
    relations = [
        gaps.min(1, keepdims=True),
        _length(other.centre - body.centre),
        (_direction(body.offsets) * towards).sum(-1),
        (_direction(other.offsets) * towards).sum(-1),
        (travel * towards).sum(-1),
        (their_travel * towards).sum(-1),
        _length(travel - their_travel),
    ]
    return np.hstack([_between(body, other.points), *map(np.arcsinh, relations), _own(other)])


def _place(body: Individual) -> Floats:
    """Where it is, and how it lies and moves in the picture's own axes."""
    centre = body.centre - np.median(body.centre, 0)
    parts = [body.centre * body.unit, centre, body.offsets, np.arcsinh(_change(body.points, body.rate))]
    return np.hstack([part.reshape(len(part), -1) for part in parts], dtype=np.float32)


def _some(first: NDArray[np.intp], second: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Thins pairs of points out evenly, for a skeleton that has very many."""
    kept = np.linspace(0, len(first) - 1, min(len(first), _MOST_PAIRS)).astype(int)
    return first[kept], second[kept]


def _smoothed(points: Floats, rate: float) -> Floats:
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(points, _SMOOTHING_S * rate, axis=0, mode="nearest")


def _change(values: Floats, rate: float) -> Floats:
    return np.gradient(values, axis=0) * np.float32(rate) if len(values) > 1 else np.zeros_like(values)


def _length(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def _direction(vectors: Floats) -> Floats:
    return vectors / (_length(vectors)[..., None] + np.float32(0.01))


def _across(directions: Floats, vectors: Floats) -> Floats:
    """Returns the vectors' parts across the directions: left or right in two dimensions, and unsigned in three."""
    if directions.shape[-1] == 3:
        return _length(np.cross(directions, vectors))
    return directions[..., 0] * vectors[..., 1] - directions[..., 1] * vectors[..., 0]
