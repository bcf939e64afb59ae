"""Chaining spans so that each begins in the posture in which the last one ended."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.editing import facing_like, fit, held, join, mismatch, turning
from actline.synth.library import Span
from actline.synth.postures import STANDING, Posture, is_standing_still, speed_of
from actline.synth.procedural import idle

_ACTION_S, _IDLE_S, _BLEND_S = (1.5, 4.0), (0.6, 2.0), (0.3, 0.6)
# In a room, an action may also last this long.
_LINGERING_S, _LINGERING_CHANCE = (4.0, 12.0), 0.15
_IDLE_CHANCE, _HOLD_CHANCE, _FREEZE_CHANCE, _TURN_CHANCE = 0.25, 0.9, 0.4, 0.5
# A posture is held more often than it is changed, and a label that has had its turn waits for the others.
_STEADY_WEIGHT, _REPEAT_WEIGHT = 3, 0.4
# Of this many spans, the one that fits best follows a person who sits or lies.
_TRIED = 10
_WALKING_M_S, _ROOM_M, _OUTSIDE_M, _LEAVING_CHANCE, _ENTERING_CHANCE = 0.15, 1.5, 4.5, 0.12, 0.22


class Piece(NamedTuple):
    """A stretch of a life, with no label for a pause. `end` is the posture that it leaves the person in."""

    motion: Array
    label: str | None
    end: Posture
    is_one_way: bool = False


class Repertoire:
    """The spans of each label: all, those `starting` in each posture, and those `staying` in it."""

    def __init__(self, spans: Mapping[str, Sequence[Span]]) -> None:
        self.spans = spans
        self.starting: dict[Posture, dict[str, list[Span]]] = defaultdict(dict)
        self.staying: dict[Posture, dict[str, list[Span]]] = defaultdict(dict)
        for span in (span for of_label in spans.values() for span in of_label):
            self.starting[span.start].setdefault(span.label, []).append(span)
            if span.is_steady:
                self.staying[span.start].setdefault(span.label, []).append(span)

    @cached_property
    def names_standing(self) -> bool:
        """Whether a label means standing still. Then nobody may stand still without it."""
        of_labels = (own[:: len(own) // 50 + 1] for own in self.spans.values())
        return any(np.mean([is_standing_still(span.motion) for span in own]) > 0.15 for own in of_labels)


class Life:
    """Chooses and plays one action after another.

    Args:
        in_a_room: Steer walks so that they mostly stay in one room, which the life may begin outside of.

    Attributes:
        must_hold: Whether the last action has changed the posture, which is yet to be held.
    """

    def __init__(self, repertoire: Repertoire, rng: np.random.Generator, *, mirror: bool, in_a_room: bool) -> None:
        self.pieces: list[Piece] = []
        self._repertoire = repertoire
        self._rng = rng
        self._mirror = mirror
        self._in_a_room = in_a_room
        self._beginning = self._anywhere(_OUTSIDE_M if in_a_room and rng.random() < _ENTERING_CHANCE else 0)
        self._turns: Counter[str] = Counter()
        self.must_hold = False

    def __len__(self) -> int:
        return sum(len(piece.motion) for piece in self.pieces)

    @property
    def can_go_on(self) -> bool:
        """Whether any span begins in the present posture, or that is yet to be held."""
        return not self.pieces or self.must_hold or bool(self._repertoire.starting[self.pieces[-1].end])

    def cut(self) -> list[Piece]:
        """Returns the pieces so far. What follows may begin in any posture."""
        pieces, self.pieces = self.pieces, []
        self.must_hold = False
        return pieces

    def go_on(self) -> None:
        if not self.pieces:
            piece = self._act(self._choose(None, self._repertoire.spans))
        else:
            last = self.pieces[-1]
            piece = self._hold(last) if self.must_hold and self._rng.random() < _HOLD_CHANCE else self._follow(last)
            piece = piece._replace(motion=facing_like(piece.motion, last.motion[-1]))
        self.must_hold = piece.is_one_way
        self.pieces.append(piece._replace(motion=self._steered(piece.motion)) if self._in_a_room else piece)

    def _follow(self, last: Piece) -> Piece:
        options = self._repertoire.starting[last.end]
        may_idle = last.label and last.end == STANDING and not self._repertoire.names_standing
        if may_idle and (not options or self._rng.random() < _IDLE_CHANCE):
            return Piece(idle(self._frames(_IDLE_S), self._rng), None, STANDING)
        return self._act(self._choose(last, options)) if options else self._hold(last)

    def _hold(self, last: Piece) -> Piece:
        """Stays in a posture, under the label of an action that does so, if there is one."""
        options = self._repertoire.staying[last.end]
        span = self._choose(last, options) if options else None
        if span and (last.end == STANDING or self._rng.random() > _FREEZE_CHANCE):
            return self._act(span)
        label = span.label if span and len(options) == 1 else None
        return Piece(held(last.motion[-1], self._action_frames(), self._rng), label, last.end)

    def _act(self, span: Span) -> Piece:
        self._turns[span.label] += 1
        motion = span.varied(self._rng, mirror=self._mirror)
        is_of_good_length = _ACTION_S[0] <= len(motion) / m.RATE <= _ACTION_S[1]
        if span.is_steady and not (is_of_good_length and self._rng.random() < 0.6):
            motion = fit(motion, self._action_frames(), self._rng)
        return Piece(motion, span.label, span.start if span.is_steady else span.end, span.is_one_way)

    def _choose(self, last: Piece | None, options: Mapping[str, Sequence[Span]]) -> Span:
        is_far = bool(self._in_a_room and np.linalg.norm(self._whereabouts()[0]) > 2 * _ROOM_M)
        weights = np.array([self._weight(own, last, is_far=is_far) for own in options.values()])
        spans = list(options.values())[self._rng.choice(len(weights), p=weights / weights.sum())]
        performers = Counter(span.performer for span in spans)
        shares = np.array([performers[span.performer] ** -0.5 for span in spans])
        tried = [spans[number] for number in self._rng.choice(len(spans), _TRIED, p=shares / shares.sum())]
        if not last or last.end == STANDING:
            return tried[0]
        return min(tried, key=lambda span: mismatch(facing_like(span.motion[:1], last.motion[-1])[0], last.motion[-1]))

    def _weight(self, spans: Sequence[Span], last: Piece | None, *, is_far: bool) -> float:
        """Says how likely a label is to come next, given those of its spans that could."""
        label = spans[0].label
        weight = sum(_STEADY_WEIGHT if span.is_steady else 1 for span in spans) / len(self._repertoire.spans[label])
        turns = self._turns[label] - min(self._turns[other] for other in self._repertoire.spans)
        weight *= _REPEAT_WEIGHT ** min(turns + 2 * bool(last and last.label == label), 9)
        return weight * (100 if is_far and spans[0].is_steady and speed_of(spans[0].motion) > _WALKING_M_S else 1)

    def _whereabouts(self) -> tuple[Array, float]:
        """Returns the person's place, from the middle of the room, and their heading."""
        if not self.pieces:
            return self._beginning, 0
        path, heading = m.travel(np.concatenate([piece.motion for piece in self.pieces]))
        return self._beginning + path[-1], float(heading[-1])

    def _anywhere(self, distance: float) -> Array:
        return m.unit(self._rng.normal(size=3) * [1, 0, 1]) * distance

    def _action_frames(self) -> int:
        return self._frames(_LINGERING_S if self._in_a_room and self._rng.random() < _LINGERING_CHANCE else _ACTION_S)

    def _steered(self, motion: Array) -> Array:
        """Turns a walk towards somewhere, and ends it there, often with a turn."""
        speed = speed_of(motion)
        if speed < _WALKING_M_S or motion[:, m.TRUNK, 1].min() < 0.85:
            return motion
        place, heading = self._whereabouts()
        is_leaving = self._rng.random() < _LEAVING_CHANCE and np.linalg.norm(place) < 2 * _ROOM_M
        goal = self._anywhere(_OUTSIDE_M if is_leaving else _ROOM_M) - place
        motion = fit(motion, round(np.clip(np.linalg.norm(goal) / speed, 1.2, 5) * m.RATE), self._rng)
        own = m.travel(motion)[0][-1]
        angle = np.arctan2(goal[0], goal[2]) - np.arctan2(own[0], own[2]) - heading
        motion = turning(motion, (angle + np.pi) % (2 * np.pi) - np.pi)
        if is_leaving or self._rng.random() > _TURN_CHANCE:
            return motion
        motion[-m.RATE :, m.STEP] *= np.linspace(1, 0.2, m.RATE)[:, None]
        return turning(motion[::-1], self._rng.uniform(-3, 3))[::-1]

    def _frames(self, seconds: tuple[float, float]) -> int:
        return round(self._rng.uniform(*seconds) * m.RATE)


def joined(pieces: Sequence[Piece], rng: np.random.Generator) -> Array:
    """Blends the pieces into one motion, and takes longer over a seam between poses that differ more."""
    motions = [piece.motion for piece in pieces]
    gaps = np.array([mismatch(before[-1], after[0]) for before, after in itertools.pairwise(motions)])
    return join(motions, np.rint((rng.uniform(*_BLEND_S) + 0.15 * gaps) * m.RATE).astype(int).tolist())
