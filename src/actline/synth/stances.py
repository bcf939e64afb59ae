"""Random key poses of daily life."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from actline.formats.mocap.take import Array
from actline.synth.keyframes import Key

FLAT = np.pi / 2
BED_M = 0.5, 0.68


def pair(rng: Generator, low: float, high: float, apart: float = 0.25) -> Array:
    """Returns a left and a right value, which differ by about a share of their range."""
    return np.clip(rng.uniform(low, high) + rng.normal(0, apart * (high - low), 2), low, high)


def tilted(key: Key, direction: float, angle: float) -> Key:
    """Tilts the trunk further. `direction` is in radians to the left of ahead."""
    return replace(key, ahead=key.ahead + angle * np.cos(direction), left=key.left + angle * np.sin(direction))


def busy(key: Key, rng: Generator) -> Key:
    """Gives each hand something to do, or not: holding, reaching, or touching the face."""
    ways = np.array([[0, 0.3, 0.15], [0.25, 1.3, 0.15], [0.6, 2.3, 0.25], [1.1, 0.4, 0.2], [2.3, 0.6, 0.3]])
    chosen = rng.choice(len(ways), 2 if rng.random() < 0.6 else 1, p=[0.42, 0.33, 0.15, 0.07, 0.03])
    arm, elbow, out = (ways[chosen] + rng.normal(0, [0.15, 0.2, 0.1], (2, 3))).T
    return replace(key, arm=arm + 0.7 * key.ahead, elbow=elbow, arms_out=np.abs(out), nod=rng.normal(0.15, 0.2))


def standing(rng: Generator) -> Key:
    lean = rng.normal(0.03, 0.05) + rng.exponential(0.04)
    knee = pair(rng, 0, 0.25)
    return Key(ahead=lean, hip=lean + knee / 2 + rng.normal(0, 0.05, 2), knee=knee, legs_out=pair(rng, 0, 0.12))


def shifted(key: Key, rng: Generator, amount: float) -> Key:
    """Sways and turns a standing body, and at times eases or moves one leg."""
    eased = rng.permutation([1, 0]) * amount * rng.uniform(0.1, 0.6) * (rng.random() < 0.4)
    ahead, left, spin, nod = amount * rng.normal(0, [0.06, 0.045, 0.35, 0.2])
    legs = replace(key, hip=key.hip + 0.5 * ahead + eased * rng.uniform(0.2, 0.8), knee=key.knee + eased)
    return replace(legs, ahead=key.ahead + ahead, left=left, spin=spin, nod=key.nod + nod)


def striding(rng: Generator) -> Key:
    swing = rng.uniform(-0.35, 0.35) * np.array([1, -1])
    return Key(ahead=rng.uniform(0, 0.2), hip=0.2 + swing, knee=pair(rng, 0.1, 0.5), arm=-swing)


def seated(rng: Generator, lean: float | None = None) -> Key:
    """On a chair, a sofa or the edge of a bed."""
    lean = rng.uniform(-0.45, 0.5) if lean is None else lean
    thigh = pair(rng, 1.33, 1.65, 0.15)
    shin = pair(rng, -0.35, 0.6, 0.2)
    key = Key(ahead=lean, left=rng.normal(0, 0.06), hip=thigh + lean, knee=thigh - shin, legs_out=pair(rng, -0.05, 0.4))
    return replace(key, arm=0.15 + lean, elbow=pair(rng, 0.5, 1.3))


def sitting_flat(rng: Generator, hips_m: float = 0) -> Key:
    """On the floor or a bed, with the legs stretched out, drawn up or crossed."""
    lean = rng.uniform(-0.6, 0.35)
    raised = pair(rng, 0, 0.9)
    key = Key(ahead=lean, hip=FLAT + lean + raised, knee=2 * raised + 0.1, legs_out=pair(rng, 0, 0.4), hips_m=hips_m)
    if rng.random() < 0.2:
        key = replace(key, hip=FLAT + lean + 0.3, knee=2.9, legs_out=0.85)
    return replace(key, arm=1.6 * lean, elbow=pair(rng, 0.2, 1.2), arms_out=0.3, spin=rng.normal(0, 0.15))


def stooping(rng: Generator) -> Key:
    lean = rng.uniform(0.8, 1.9)
    knee = pair(rng, 0.1, 1.1, 0.1)
    hip = lean + 0.15 + 0.6 * knee
    return Key(ahead=lean, left=rng.normal(0, 0.15), hip=hip, knee=knee, arm=lean + pair(rng, -0.5, 0.5), nod=-0.2)


def squatting(rng: Generator) -> Key:
    lean = rng.uniform(0.2, 1.1)
    thigh = rng.uniform(1.2, 1.8)
    knee = thigh + rng.uniform(0.6, 1.05)
    arm = lean + pair(rng, -0.2, 0.7)
    return Key(ahead=lean, hip=lean + thigh, knee=knee, legs_out=pair(rng, 0.05, 0.45), arm=arm, elbow=pair(rng, 0, 1))


def kneeling(rng: Generator) -> Key:
    lean = rng.uniform(0.05, 0.8)
    thigh = rng.permutation([0.1, 1.5]) if rng.random() < 0.4 else np.full(2, rng.uniform(0, 1.15))
    shin = np.where(thigh > 1.4, -0.1, -FLAT - 0.15)
    return Key(ahead=lean, hip=lean + thigh, knee=thigh - shin, legs_out=0.1, arm=lean + pair(rng, -0.1, 0.6))


def on_all_fours(rng: Generator) -> Key:
    lean = rng.uniform(1.2, 1.8)
    thigh = pair(rng, 0, 0.8, 0.15)
    elbow = max(0.2, 3 * (lean - 1.3))
    return Key(ahead=lean, hip=lean + thigh, knee=thigh + 1.7, arm=lean + 0.2 - 0.2 * elbow, elbow=elbow, nod=-0.4)


def lying(rng: Generator, direction: float, spin: float, hips_m: float = 0) -> Key:
    """With the head towards `direction`. The body is face down if `spin` equals that."""
    face_up = -np.cos(spin - direction)
    if face_up > 0.55:
        hip = pair(rng, 0, 1.1, 0.35) * (rng.random() < 0.55)
        key = Key(hip=hip, knee=2 * hip + 0.1, arm=pair(rng, 0, 0.4), arms_out=pair(rng, 0.1, 2.2, 0.4) ** 2 / 2.2)
    elif face_up > -0.55:
        key = Key(hip=pair(rng, 0.1, 1.5), knee=pair(rng, 0.2, 1.9), arm=pair(rng, 0.3, 2.2), arms_out=0.05)
    else:
        key = Key(hip=pair(rng, 0, 0.3), knee=pair(rng, 0, 0.7), arm=0.1, arms_out=pair(rng, 0.2, 2.8, 0.4))
    limbs = replace(key, elbow=pair(rng, 0.1, 2, 0.4), legs_out=pair(rng, 0, 0.25), nod=face_up * rng.uniform(0, 0.5))
    propped = rng.uniform(0, 0.45) * (rng.random() < 0.3)
    flat = replace(limbs, spin=spin, slack=1, hips_m=hips_m, hip=limbs.hip - propped * face_up)
    return tilted(flat, direction, FLAT - propped)
