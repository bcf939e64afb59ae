"""Falls of many kinds. Each call makes a new one, from random key poses."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from actline.formats.mocap.take import Array
from actline.synth import stances as s
from actline.synth.keyframes import Key, animate, planted, pushed
from actline.synth.stances import BED_M, FLAT, pair, tilted


def fall(rng: Generator) -> Array:
    """In any direction: from standing, from a stride, off a seat, onto a bed or out of one."""
    ways = [_topple, _broken_fall, _fall_on_the_seat, _fall_onto_a_bed, _fall_out_of_bed]
    return ways[rng.choice(len(ways), p=[0.42, 0.24, 0.2, 0.1, 0.04])](rng)


def _topple(rng: Generator) -> Array:
    """Stiffly, or with the knees giving."""
    way = rng.choice(["standing", "striding", "seat"], p=[0.43, 0.3, 0.27])
    direction = rng.uniform(-np.pi, np.pi) if way == "standing" else rng.normal(0, 1.1)
    first = {"standing": s.standing, "striding": s.striding, "seat": s.seated}[way](rng)
    giving = rng.uniform(0.75, 1.05) if way == "seat" else rng.uniform(0.1, 1.1)
    spin = rng.normal(0, 0.9)
    reach = {"arm": pair(rng, 0.2, 1.6) * np.sign(np.cos(direction) + 0.8), "arms_out": pair(rng, 0.1, 0.9)}
    backward = max(-np.cos(direction), 0)
    hip, knee = giving * pair(rng, 1.2, 1.8), giving * pair(rng, 1.3, 2)
    losing = Key(ahead=0.45 * giving, spin=0.2 * spin, hip=hip, knee=knee, **reach)
    landing = replace(losing, ahead=0.3 * giving, spin=0.5 * spin, knee=knee * (1 - 0.5 * backward), slack=0.3)
    keys = [first, tilted(losing, direction, rng.uniform(0.3, 0.55)), tilted(landing, direction, rng.uniform(0.9, 1.1))]
    last = s.lying(rng, direction, spin)
    keys.append(replace(last, hip=last.hip + rng.uniform(0, 1) * backward, knee=last.knee + rng.uniform(0, 0.8)))
    down_s = np.exp(rng.uniform(np.log(0.55), np.log(1.7)))
    durations = [*(down_s * np.array([0.55, 0.25, 0.2])), rng.uniform(0.1, 0.25)]
    motion = planted(animate([*keys, last], durations, rng, life=1), grip=rng.uniform(0.4, 1))
    return pushed(motion, 0 if way == "striding" else direction, rng.uniform(0, 0.4 if way == "standing" else 0.8))


def _broken_fall(rng: Generator) -> Array:
    """Caught on the hands, the knees or the seat, and rolled out. Unlike lying down, it never pauses."""
    is_seated = rng.random() < 0.45
    first = s.seated(rng) if is_seated else (s.standing, s.striding)[rng.integers(2)](rng)
    sinking = tilted(
        (s.squatting, s.kneeling, s.stooping)[rng.choice(3, p=[0.5, 0.25, 0.25])](rng), rng.normal(0, 2), 0.2
    )
    is_ahead = rng.random() < (0.75 if is_seated else 0.5)
    direction = rng.normal(0 if is_ahead else np.pi, 0.8)
    last = s.lying(rng, direction, rng.normal(0, 1.5 if is_ahead else 0.8))
    caught = replace(s.on_all_fours(rng) if is_ahead else s.sitting_flat(rng), spin=0.25 * last.spin)
    durations = rng.uniform(1.1, 2.2) * np.array([0.4, 0.28, 0.32])
    motion = planted(animate([first, sinking, tilted(caught, direction, 0.2), last], durations, rng, life=1))
    return pushed(motion, 0 if is_seated else direction, rng.uniform(0.1, 0.7))


def _fall_on_the_seat(rng: Generator) -> Array:
    """Backwards, with the knees giving. The person stays sitting on the floor, or rolls onto their back."""
    direction = rng.normal(np.pi, 0.5)
    arm = pair(rng, -0.8, 1.5)
    arms_out = pair(rng, 0.1, 1)
    sinking = replace(tilted(s.squatting(rng), direction, rng.uniform(0.1, 0.5)), arm=arm, arms_out=arms_out)
    landed = replace(tilted(s.sitting_flat(rng), direction, rng.uniform(0, 0.3)), slack=0.3)
    keys = [(s.standing, s.striding)[rng.integers(2)](rng), sinking, landed]
    durations = [rng.uniform(0.45, 1.1), rng.uniform(0.15, 0.35)]
    if rng.random() < 0.3:
        keys.append(replace(s.sitting_flat(rng), slack=0.8))
        durations.append(rng.uniform(0.2, 0.4))
    else:
        last = s.lying(rng, direction, rng.normal(0, 0.5))
        keys += [replace(last, hip=last.hip + pair(rng, 0.2, 1.3), knee=pair(rng, 0.6, 2)), last]
        durations += [rng.uniform(0.35, 1.1), rng.uniform(0.2, 0.4)]
    return pushed(planted(animate(keys, durations, rng, life=1)), direction, rng.uniform(0.1, 0.6))


def _fall_onto_a_bed(rng: Generator) -> Array:
    """From standing beside it, or from sitting on its edge. The legs may stay over the edge."""
    is_seated = rng.random() < 0.35
    height = rng.uniform(*BED_M)
    direction = np.pi + rng.normal(0, 1.1) if is_seated or rng.random() < 0.7 else rng.normal(0, 0.8)
    last = s.lying(rng, direction, rng.normal(0, 0.5), height)
    if np.cos(direction) < -0.5:
        last = replace(last, hip=pair(rng, 0, 0.3), knee=pair(rng, 0.1, 0.7), slack=0.55)
    giving = Key(hip=pair(rng, 0.5, 1.3), knee=pair(rng, 0.6, 1.3), arm=pair(rng, -0.4, 1.4), hips_m=height)
    keys = [s.seated(rng) if is_seated else s.standing(rng), tilted(giving, direction, rng.uniform(0.4, 0.7)), last]
    down_s = rng.uniform(0.55, 1.1 if is_seated else 1.5)
    motion = animate([*keys, last], [0.6 * down_s, 0.4 * down_s, 0.15], rng, life=1)
    return pushed(motion, direction, rng.uniform(0, 0.2) + 0.4 * (not is_seated))


def _fall_out_of_bed(rng: Generator) -> Array:
    side = rng.choice([-1, 1])
    height = rng.uniform(*BED_M)
    spins = side * np.cumsum(rng.uniform([0, 0.6, 0.3], [1, 1.4, 1.4]))
    keys = [s.lying(rng, np.pi, spin, hips_m) for spin, hips_m in zip(spins, (height, height - 0.05, 0), strict=True)]
    durations = rng.uniform([0.3, 0.3, 0.1], [0.7, 0.6, 0.25])
    return pushed(animate([*keys, keys[-1]], durations, rng, life=1), side * FLAT, 0.9)
