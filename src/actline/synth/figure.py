"""The clothed figure: a mesh of small coloured quadrilaterals that follows a pose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.body import Body, Pose
from actline.synth.colours import random_colour

# The parts that carry the mesh. Each limb is two: left, then right.
_PELVIS, _CHEST, _HEAD, _UPPER_ARM, _FOREARM, _THIGH, _SHIN, _FOOT, _PARTS = 0, 1, 2, 3, 5, 7, 9, 11, 13
_SKINS = np.array([[250, 212, 188], [222, 170, 132], [166, 112, 78], [88, 58, 44]])
_HAIRS = np.array([[22, 19, 18], [40, 28, 22], [84, 54, 32], [176, 138, 78], [128, 62, 32], [168, 166, 162]])

# Rings: how far along the part, then the half width, the half depth and the shift ahead, in metres.
_TRUNK = [
    (-0.2, 0.04, 0.03, 0), (-0.12, 0.14, 0.085, -0.01), (0.02, 0.168, 0.115, -0.015), (0.17, 0.16, 0.108, -0.008),
    (0.3, 0.147, 0.102, 0), (0.43, 0.143, 0.102, 0), (0.56, 0.149, 0.109, 0), (0.69, 0.158, 0.117, 0.005),
    (0.82, 0.166, 0.113, 0.003), (0.94, 0.176, 0.094, -0.004), (1.04, 0.165, 0.07, -0.008), (1.13, 0.055, 0.05, 0),
]  # fmt: skip
_SKULL = [
    (-0.118, 0.012, 0.012, 0.05), (-0.102, 0.042, 0.05, 0.034), (-0.072, 0.061, 0.076, 0.016),
    (-0.058, 0.066, 0.083, 0.011), (-0.025, 0.074, 0.094, 0.003), (0.006, 0.078, 0.097, -0.002),
    (0.026, 0.079, 0.099, -0.003), (0.06, 0.077, 0.097, -0.004), (0.095, 0.059, 0.076, -0.007),
    (0.116, 0.028, 0.038, -0.008), (0.12, 0, 0, -0.008),
]  # fmt: skip
_NECK = [(-0.2, 0.055, 0.055, -0.025), (-0.13, 0.048, 0.05, -0.02), (-0.06, 0.048, 0.05, -0.015)]
_NOSE = [(-0.038, 0, 0, 0.098), (-0.03, 0.016, 0.018, 0.1), (0.015, 0.004, 0.004, 0.094)]
_SHOE = [
    (-0.5, 0, 0, -0.015), (-0.35, 0.033, 0.035, -0.018), (0.1, 0.042, 0.056, -0.014), (0.55, 0.047, 0.042, -0.004),
    (1, 0.049, 0.03, 0.006), (1.3, 0.036, 0.02, 0.018), (1.42, 0, 0, 0.022),
]  # fmt: skip
# Round parts: how far along, and the radius.
_LIMBS = {
    _UPPER_ARM: [
        (-0.15, 0), (-0.09, 0.036), (0.06, 0.053), (0.28, 0.05), (0.52, 0.047), (0.78, 0.042), (1, 0.039), (1.12, 0),
    ],
    _FOREARM: [
        (-0.14, 0), (-0.03, 0.039), (0.25, 0.041), (0.6, 0.034), (0.98, 0.026), (1.2, 0.037), (1.48, 0.03), (1.64, 0),
    ],
    _THIGH: [
        (-0.2, 0), (-0.1, 0.066), (0.08, 0.085), (0.3, 0.083), (0.52, 0.076), (0.76, 0.065), (1, 0.055), (1.11, 0),
    ],
    _SHIN: [
        (-0.11, 0), (-0.02, 0.054), (0.16, 0.056), (0.36, 0.057), (0.58, 0.047), (0.8, 0.038), (1.02, 0.034),
    ],
}  # fmt: skip


@dataclass(frozen=True)
class Figure:
    """A dressed body.

    Attributes:
        weights: `(vertices, parts * 4)`: each vertex as a sum of the parts' origins and axes.
        faces: `(faces, 4)` vertex numbers, anticlockwise from outside.
        colours: `(faces, 3)`, RGB before lighting.
    """

    body: Body
    weights: Array
    faces: NDArray[np.intp]
    colours: Array

    @classmethod
    def random(cls, rng: np.random.Generator, body: Body | None = None) -> "Figure":
        """Draws a build, unless one is given, and skin, hair and clothes."""
        body = body or Body.random(rng)
        mesh = _Mesh(rng)
        tone = rng.uniform(0, len(_SKINS) - 1)
        girth = rng.uniform(0.88, 1.25)
        skin = m.sample(_SKINS, np.array([tone]))[0]
        top = random_colour(rng)
        trousers = random_colour(rng, 0.6, (0.1, 0.7))
        stripe = random_colour(rng) if rng.random() < 0.25 else top
        _add_trunk(mesh, body, girth, trousers, top, stripe)
        _add_head(mesh, skin)
        sleeve, leg = rng.choice([0, 0.55, 0.55, 2, 2]), rng.choice([0.8, 1.4, 2.1, 2.1, 2.1])
        loose = rng.uniform(0.002, 0.016)
        shoe = random_colour(rng, 0.3)
        clothes = {
            _UPPER_ARM: (top, sleeve),
            _FOREARM: (top, sleeve - 1),
            _THIGH: (trousers, leg),
            _SHIN: (trousers, leg - 1),
        }
        for side in range(2):
            for part, profile in _LIMBS.items():
                along, radius = np.array(profile).T
                cloth, hem = clothes[part]
                radius = radius * girth**0.8 + loose * (along < hem) * (radius > 0) * np.clip(along + 0.5, 0, 1)
                covered = (along[1:] <= hem) & (hem > 0)
                rings = np.stack([along, radius, radius, 0 * along], 1)
                mesh.add(part + side, rings, np.where(covered[:, None, None], cloth, skin), sides=8)
            mesh.add(_FOOT + side, _SHOE, shoe, sides=6)
        return cls(body, np.concatenate(mesh.weights), np.concatenate(mesh.faces), np.concatenate(mesh.colours))

    def vertices(self, pose: Pose) -> Array:
        """Returns `(frames, vertices, 3)`, in the world."""
        hips = pose.pair("hip").mean(1)
        pelvis, chest, skull = pose.axes.swapaxes(0, 1)
        stretch = np.array([[1], [self.body.trunk], [1]])
        parts = [np.concatenate([o[:, None], axes], 1)[:, None] for o, axes in
                 ((hips, pelvis * stretch), (hips, chest * stretch), (pose.head, skull))]  # fmt: skip
        arm_rest = chest[:, None, 0] * m.OUTWARD
        leg_rest = m.unit(pelvis[:, None, 2] - pelvis[:, None, 1])
        for start, end in (("shoulder", "elbow"), ("elbow", "wrist")):
            parts.append(_limb(pose.pair(start), pose.pair(end), arm_rest, chest[:, None, 2]))
        for start, end in (("hip", "knee"), ("knee", "ankle"), ("ankle", "toe")):
            parts.append(_limb(pose.pair(start), pose.pair(end), leg_rest, -pelvis[:, None, 0]))
        return self.weights @ np.concatenate(parts, 1).reshape(len(pose), -1, 3).astype(np.float32)


def _limb(start: Array, end: Array, rest: Array, across: Array) -> Array:
    """A limb's origin and axes. `across` goes with it on the shortest arc from `rest`, so that it never spins."""
    along = m.unit(end - start)
    across = m.unit(across - m.dot(across, along) / (1.001 + m.dot(rest, along)) * (rest + along))
    return np.stack([start, across, end - start, np.cross(across, along)], 2)


class _Mesh:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.creases = rng.uniform(0.01, 0.06)
        self.weights: list[Array] = []
        self.faces: list[NDArray[np.intp]] = []
        self.colours: list[Array] = []

    def add(self, part: int, rings: Sequence[Sequence[float]] | Array, colours: Array, sides: int) -> None:
        """Adds a tube. Colours broadcast to `(rings - 1, sides, 3)`, and side 0 starts straight ahead."""
        along, width, depth, shift = np.array(rings).T[..., None]
        angle = np.arange(sides) * 2 * np.pi / sides
        local = np.stack(np.broadcast_arrays(1, width * np.sin(angle), along, depth * np.cos(angle) + shift), -1)
        weights = np.zeros((len(along), sides, _PARTS, 4), np.float32)
        # The trunk twists from the pelvis to the chest.
        twist = np.clip(along, 0, 1)[..., None] if part == _PELVIS else 0
        weights[:, :, _CHEST] = local * twist
        weights[:, :, part] = local * (1 - twist)
        grid = sum(map(len, self.weights)) + np.arange(len(along) * sides).reshape(-1, sides)
        beside = np.roll(grid, -1, 1)
        self.weights.append(weights.reshape(-1, _PARTS * 4))
        self.faces.append(np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], -1).reshape(-1, 4))
        creases = self.rng.normal(1, self.creases * (part != _HEAD), (len(along) - 1, sides, 1))
        self.colours.append((colours * creases).reshape(-1, 3).astype(np.float32))


def _add_trunk(mesh: _Mesh, body: Body, girth: float, trousers: Array, top: Array, stripe: Array) -> None:
    rings = np.array(_TRUNK)
    belly = np.interp(rings[:, 0], [-0.1, 0.35, 1], [girth**0.7, girth * mesh.rng.uniform(0.95, 1.12), 1])
    frame = np.interp(rings[:, 0], [0.1, 0.9], [(body.hips / Body.hips) ** 0.6, body.shoulders / Body.shoulders])
    rings[:, 1:3] *= np.stack([belly * frame, belly * girth**0.3], 1)
    colours = np.tile(top, (len(rings) - 1, 14, 1))
    colours[::2] = stripe
    if mesh.rng.random() < 0.25:
        colours[:, [0, -1]] = random_colour(mesh.rng)
    colours[: mesh.rng.integers(2, 5)] = trousers
    mesh.add(_PELVIS, rings, colours, sides=14)


def _add_head(mesh: _Mesh, skin: Array) -> None:
    hair = mesh.rng.choice(_HAIRS)
    long_hair = mesh.rng.random() < 0.35
    colours = np.tile(skin, (len(_SKULL) - 1, 16, 1))
    colours[7:] = colours[5:, 3:-3] = colours[3:, 5:-5] = hair
    colours[5, [1, -2]] = skin * 0.4
    colours[2, [0, -1]] = skin * [0.82, 0.6, 0.6]
    if long_hair:
        colours[:, 4:-4] = hair
        mesh.add(_HEAD, [(-0.2, 0.05, 0.02, -0.095), (-0.1, 0.075, 0.05, -0.06), (0.03, 0.08, 0.07, -0.04)], hair, 8)
    mesh.add(_HEAD, _SKULL, colours, sides=16)
    mesh.add(_HEAD, _NECK, skin * 0.92, sides=8)
    mesh.add(_HEAD, _NOSE, skin, sides=4)
