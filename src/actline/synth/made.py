"""Motions of daily life that motion capture has few of. Each call makes a new one, from random key poses."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from actline.formats.mocap.take import Array
from actline.synth import motion as m, stances as s
from actline.synth.falls import fall
from actline.synth.keyframes import Key, animate, planted, pushed
from actline.synth.stances import BED_M, pair, tilted


def lie_down(rng: Generator) -> Array:
    """On purpose: onto a bed or a sofa from its edge or over it, onto the floor in stages, or from sitting there."""
    way = rng.choice(["edge", "over", "floor", "flat"], p=[0.4, 0.1, 0.35, 0.15])
    height = rng.uniform(*BED_M)
    side = rng.choice([-1, 1])
    if way == "edge":
        direction = side * (np.pi if rng.random() < 0.2 else rng.uniform(1.4, 2.1))
        last = s.lying(rng, direction, (direction - side * np.pi) * rng.uniform(-0.2, 1.1), height)
        first = replace(s.seated(rng, rng.uniform(-0.1, 0.3)), hips_m=0.45)
        swung = Key(spin=0.5 * last.spin, hip=pair(rng, 1.2, 1.9), knee=pair(rng, 0.8, 1.7), arms_out=0.5, slack=0.3)
        keys = [first, replace(tilted(swung, direction, 0.7), hips_m=height), last]
        motion = animate(keys, rng.uniform([0.7, 0.6], [1.8, 1.6]), rng, life=0.7)
        return pushed(motion, np.pi, rng.uniform(0.05, 0.35))
    if way == "flat":
        height *= rng.random() < 0.6
        last = s.lying(rng, np.pi + rng.normal(0, 0.5), rng.normal(0, 0.7), height)
        return animate([s.sitting_flat(rng, height), last], [rng.uniform(1.1, 2.6)], rng, life=0.7)
    if way == "over":
        crawling = replace(s.on_all_fours(rng), hips_m=height + 0.35)
        keys = [s.standing(rng), s.stooping(rng), crawling, s.lying(rng, 0, rng.normal(0, 1.3), height)]
        return pushed(animate(keys, rng.uniform(0.7, 1.5, 3), rng, life=0.7), 0, 1.1)
    keys = [s.standing(rng), (s.squatting, s.kneeling)[rng.integers(2)](rng)]
    if rng.random() < 0.5:
        keys += [s.on_all_fours(rng), s.lying(rng, rng.normal(0, 0.5), rng.normal(0, 1.4))]
    else:
        keys += [s.sitting_flat(rng), s.lying(rng, np.pi + rng.normal(0, 0.7), rng.normal(0, 0.7))]
    return planted(animate(keys, rng.uniform([1, 0.9, 0.9], [2, 1.8, 2]), rng, life=0.7))


def sit_down(rng: Generator) -> Array:
    """On a seat, gently or with a drop; or on the floor."""
    if rng.random() < 0.15:
        keys = [s.standing(rng), s.squatting(rng), s.sitting_flat(rng)]
        return planted(animate(keys, rng.uniform([0.9, 0.7], [1.7, 1.5]), rng, life=0.7))
    lean = rng.uniform(0.3, 0.9)
    last = s.seated(rng)
    bent = Key(ahead=lean, hip=lean + 0.95, knee=1.25, legs_out=last.legs_out, arm=pair(rng, -0.3, 1), elbow=0.6)
    durations = rng.uniform(0.7, 2.2) * np.array([0.5, 0.2, 0.3])
    return planted(animate([s.standing(rng), bent, s.seated(rng, 0.7 * lean), last], durations, rng, life=0.7))


def bend(rng: Generator) -> Array:
    """Down and up again: stooping, squatting, kneeling, or on all fours to look under something."""
    low = (s.stooping, s.squatting, s.kneeling, s.on_all_fours)[rng.choice(4, p=[0.35, 0.3, 0.15, 0.2])]
    first, second = low(rng), low(rng)
    down = [s.standing(rng), *([s.squatting(rng)] if low is s.on_all_fours else []), first]
    keys = [*down, replace(second, hip=second.ahead - first.ahead + first.hip, knee=first.knee), *down[-2::-1]]
    durations = rng.uniform(0.55, 1.5, len(keys) - 1)
    durations[len(down) - 1] = rng.uniform(0.3, 4)
    return planted(animate(keys, durations, rng, life=0.8))


def walk(rng: Generator) -> Array:
    """As people walk indoors: from a shuffle to a brisk pace, unevenly, at times stooped or with the hands busy."""
    swing, cycle_s = rng.uniform(0.12, 0.34), rng.uniform(1, 1.6)
    strides = swing * np.interp(np.arange(25), np.linspace(0, 24, 5), rng.uniform(0.65, 1.15, 5))
    lean = rng.uniform(0, 0.1) + rng.exponential(0.06)
    upper = s.busy(Key(ahead=lean), rng) if rng.random() < 0.4 else Key(ahead=lean, nod=rng.normal(0.15, 0.15))
    arms, lift, sway = rng.uniform(0, 1) * swing, rng.uniform(0.15, 0.55) + swing, rng.uniform(0.01, 0.05)
    keys = []
    for phase, stride in zip(np.arange(len(strides)) * np.pi / 3, strides, strict=True):
        ahead, swinging = (wave(phase) * np.array([1, -1]) for wave in (np.sin, np.cos))
        knee = 0.1 + lift * np.maximum(swinging, 0)
        legs = replace(upper, hip=lean + stride * ahead + 0.4 * knee, knee=knee, left=-sway * swinging[0])
        keys.append(replace(legs, arm=upper.arm - arms * ahead))
    motion = animate(keys, np.full(len(keys) - 1, cycle_s / 6), rng, life=0.3)
    motion[:, m.STEP, 2] = 4 * m.sample(strides, np.linspace(0, len(strides), len(motion))) * m.LEG_M / cycle_s
    return motion


def stand(rng: Generator) -> Array:
    """Still or restless, and perhaps busy with the hands."""
    first = s.standing(rng)
    is_busy = rng.random() < 0.6
    keys = [s.busy(first, rng) if is_busy else first for _ in range(4)]
    if rng.random() < 0.45:
        return planted(_linger(keys, rng))
    amount = rng.uniform(0.4, 1.2)
    shifted = [s.shifted(key, rng, amount) for key in keys for _ in range(2)]
    return planted(animate(shifted, rng.uniform(0.45, 1.3, len(shifted) - 1), rng, life=1), grip=0.8)


def sit(rng: Generator) -> Array:
    """On a seat, a bed or the floor, at times leaning far over."""
    way = rng.choice(["seat", "floor", "bed"], p=[0.75, 0.13, 0.12])
    first = s.seated(rng) if way == "seat" else s.sitting_flat(rng, rng.uniform(*BED_M) * (way == "bed"))
    keys = [s.busy(first, rng) if rng.random() < 0.6 else first for _ in range(4)]
    if way == "seat" and rng.random() < 0.25:
        over = rng.uniform(0.5, 1.25) - first.ahead
        keys[1] = keys[2] = replace(first, ahead=first.ahead + over, hip=first.hip + over, arm=first.arm + over)
    return _linger(keys, rng)


def lie(rng: Generator) -> Array:
    """On the floor or a bed: still, moving the limbs, or turning over."""
    height = rng.uniform(*BED_M) * (rng.random() < 0.45)
    spin = rng.normal(0, 1.6)
    first = s.lying(rng, np.pi, spin, height)
    if rng.random() < 0.35:
        restless = [s.lying(rng, np.pi, spin + turn, height) for turn in np.cumsum(rng.normal(0, 0.8, 4))]
        return animate([first, *restless], rng.uniform(0.6, 1.6, 4), rng, life=1)
    last = s.lying(rng, np.pi, spin + rng.normal(0, 0.8), height) if rng.random() < 0.5 else first
    return _linger([first, first, last, last], rng)


def _linger(keys: list[Key], rng: Generator) -> Array:
    return animate(keys, rng.uniform(1, 2.5, len(keys) - 1), rng, life=rng.uniform(0, 0.8) ** 2)


def _backwards(make: Callable[[Generator], Array]) -> Callable[[Generator], Array]:
    def undo(rng: Generator) -> Array:
        motion = make(rng)[::-1].copy()
        motion[:, m.STEP] *= -1
        return motion

    return undo


MADE: dict[str, Callable[[Generator], Array]] = {
    "fall": fall,
    "lie-down": lie_down,
    "get-up": _backwards(lie_down),
    "sit-down": sit_down,
    "stand-up": _backwards(sit_down),
    "bend": bend,
    "stand": stand,
    "sit": sit,
    "lie": lie,
    "walk": walk,
}
