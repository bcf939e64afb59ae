"""What each video shows. A video depends only on the seed, the motions and its own number."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from actline.core.timeline import Segment
from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.camera import Viewpoint
from actline.synth.editing import fit, join, vary
from actline.synth.film import Shot
from actline.synth.library import Span
from actline.synth.procedural import idle
from actline.synth.settings import SynthSettings

T = TypeVar("T")

# Steps of this angle spread any number of cameras evenly round a circle.
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_ACTION_S, _IDLE_S, _BLEND_S = (1.5, 4.0), (0.6, 2.0), (0.3, 0.6)
_IDLE_CHANCE, _CUT_CHANCE = 0.25, 0.45
# Actions in one shot carry the figure away from where the shot was framed.
_LONGEST_SHOT = 4


def seeded(seed: int, *keys: object) -> np.random.Generator:
    """Returns a generator of its own for each combination of keys."""
    return np.random.default_rng([seed, *(zlib.crc32(str(key).encode()) for key in keys)])


def in_turn(items: Sequence[T], rng: np.random.Generator) -> Iterator[T]:
    """Yields every item once in a random order, again and again, and none twice running if there are others."""
    last = None
    while True:
        order = rng.permutation(len(items))
        order = order[::-1] if order[0] == last else order
        yield from (items[i] for i in order)
        last = order[-1]


def takes_in_turn(spans: Sequence[Span], rng: np.random.Generator) -> Iterator[Span]:
    """Yields a label's spans without end, as often for one performer as for another."""
    performers = dict.fromkeys(span.performer for span in spans)
    return map(next, in_turn([in_turn([s for s in spans if s.performer == p], rng) for p in performers], rng))


def clip(span: Span, number: int, settings: SynthSettings, rng: np.random.Generator) -> Shot:
    """Returns the shot for one of a label's clips."""
    motion = fit(vary(span.motion, rng, mirror=settings.mirror), round(settings.duration_s * m.RATE), rng)
    return Shot(motion, Viewpoint.random(rng, number * _GOLDEN_ANGLE + rng.normal(0, 0.3)))


def recording(
    spans: Mapping[str, Sequence[Span]], settings: SynthSettings, rng: np.random.Generator
) -> tuple[list[Shot], list[Segment]]:
    """Returns the shots and the timeline of a recording, given the spans of each label.

    One action leads to the next through a blend, a spell of standing idle, or a cut to another camera.
    """
    actions = map(next, in_turn([takes_in_turn(of_label, rng) for of_label in spans.values()], rng))
    shots: list[list[Array]] = []
    segments = []
    now = 0
    total = round(settings.duration_s * m.RATE)
    acting = False
    while now < total:
        acting = not acting or rng.random() > _IDLE_CHANCE
        span = next(actions) if acting else None
        motion = _action(span, settings, rng) if span else idle(_frames(_IDLE_S, rng), rng)
        if total - now - len(motion) < _ACTION_S[0] * m.RATE / 2:
            motion = fit(motion, total - now, rng)
        if not shots or rng.random() < _CUT_CHANCE or len(shots[-1]) == _LONGEST_SHOT:
            shots.append([])
        shots[-1].append(motion)
        if span:
            segments.append(Segment(now / m.RATE, (now + len(motion)) / m.RATE, span.label))
        now += len(motion)
    motions = [join(parts, _frames(_BLEND_S, rng)) for parts in shots]
    return [Shot(motion, Viewpoint.random(rng, rng.uniform(0, 2 * np.pi))) for motion in motions], segments


def _action(span: Span, settings: SynthSettings, rng: np.random.Generator) -> Array:
    motion = vary(span.motion, rng, mirror=settings.mirror)
    whole = _ACTION_S[0] <= len(motion) / m.RATE <= _ACTION_S[1] and rng.random() < 0.6
    return motion if whole else fit(motion, _frames(_ACTION_S, rng), rng)


def _frames(seconds: tuple[float, float], rng: np.random.Generator) -> int:
    return round(rng.uniform(*seconds) * m.RATE)
