"""What each video shows. A video depends only on the seed, the motions and its own number."""

import zlib
from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np

from actline.core.grid import runs, to_frame
from actline.core.timeline import Segment, Timeline
from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.body import Body, perform
from actline.synth.camera import Viewpoint
from actline.synth.editing import fit, once
from actline.synth.film import Shot, frames_of
from actline.synth.furniture import furnish
from actline.synth.home import Home, stage
from actline.synth.library import Span
from actline.synth.life import Life, Piece, Repertoire, joined
from actline.synth.settings import SynthSettings

T = TypeVar("T")

# Steps of this angle spread any number of cameras evenly round a circle.
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_CUT_CHANCE = 0.45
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


def clip(span: Span, number: int, settings: SynthSettings, rng: np.random.Generator) -> list[Shot] | Home:
    """Returns what one of a label's clips shows."""
    play = once if span.is_one_way else fit
    motion = play(span.varied(rng, mirror=settings.mirror), round(settings.duration_s * m.RATE), rng)
    if settings.home:
        ends = [0, len(motion) - 1] if span.is_steady or span.is_one_way else []
        return _at_home(motion, ends, settings, rng)
    return [Shot(motion, Viewpoint.random(rng, number * _GOLDEN_ANGLE + rng.normal(0, 0.3)))]


def recording(
    repertoire: Repertoire, settings: SynthSettings, rng: np.random.Generator
) -> tuple[list[Shot] | Home, Timeline]:
    """Returns what a recording shows, and its timeline."""
    return staged(lived(repertoire, settings, rng), settings, rng)


def lived(repertoire: Repertoire, settings: SynthSettings, rng: np.random.Generator) -> list[list[Piece]]:
    """Chooses the actions of each shot of a recording. A home has one camera; elsewhere there are cuts."""
    life = Life(repertoire, rng, mirror=settings.mirror, in_a_room=settings.home)
    total = round(settings.duration_s * m.RATE)
    shots: list[list[Piece]] = []
    before = 0
    while before + len(life) < total:
        if life.pieces and not settings.home and _cut_is_due(life, rng):
            before += len(life)
            shots.append(life.cut())
        life.go_on()
    return [*shots, life.cut()]


def staged(
    shots: Sequence[Sequence[Piece]], settings: SynthSettings, rng: np.random.Generator
) -> tuple[list[Shot] | Home, Timeline]:
    """Puts the actions before a camera. Time in which it cannot see the person has no label."""
    total = round(settings.duration_s * m.RATE)
    pieces = [piece for shot in shots for piece in shot]
    edges = np.cumsum([0, *(len(piece.motion) for piece in pieces)]).tolist()
    spans = zip(edges, edges[1:], pieces, strict=False)
    timeline = Timeline(
        Segment(a / m.RATE, min(b, total) / m.RATE, piece.label) for a, b, piece in spans if piece.label
    )
    motions = [joined(shot, rng) for shot in shots]
    if not settings.home:
        motions[-1] = motions[-1][: total - sum(map(len, motions[:-1]))]
        return [Shot(motion, Viewpoint.random(rng, rng.uniform(0, 2 * np.pi))) for motion in motions], timeline
    home = _at_home(motions[0], [0, *(edge - 1 for edge in edges[1:])], settings, rng, total)
    starts, ends = runs(home.in_view)
    away = [
        Segment(a / settings.fps, b / settings.fps, "")
        for a, b in zip(starts, ends, strict=True)
        if not home.in_view[a]
    ]
    return home, timeline.subtract(away)


def _cut_is_due(life: Life, rng: np.random.Generator) -> bool:
    return not life.can_go_on or (
        not life.must_hold and (len(life.pieces) >= _LONGEST_SHOT or rng.random() < _CUT_CHANCE)
    )


def _at_home(
    motion: Array, rests: Sequence[int], settings: SynthSettings, rng: np.random.Generator, kept: int | None = None
) -> Home:
    """Furnishes a room for all of a motion, and stages its first `kept` frames. `rests` are frames of the motion."""
    body = Body.random(rng)
    pose = perform(body, motion, frames_of(motion, settings.fps))
    furniture = furnish(pose, [min(to_frame(rest / m.RATE, settings.fps), len(pose) - 1) for rest in rests], rng)
    shown = pose[: len(frames_of(motion[:kept], settings.fps))]
    return stage(body, shown, furniture, (settings.width, settings.height), rng)
