"""Who is who: from the bodies found in each frame to people who last, by their places and their clothes."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from actline.core.grid import Floats
from actline.pose import body
from actline.pose.blazepose import Person
from actline.pose.tracker import SURE
from actline.video import Frame

# Each of these costs 1: a difference in colour, in Lab's units; and a distance from the expected place, in heights.
_COLOUR, _DISTANCE = 22, 0.6
# Somebody who has been out of sight may come back anywhere, at this cost.
_ANYWHERE = 1.0
_STRANGER = 2.6
_LONGEST_GUESS_S = 0.8
_FEWEST_SIGHTINGS = 3
# Two people who are closer, in heights, may be taken for each other.
_CLOSE = 0.35


class Sighting(NamedTuple):
    """A body in a frame, and the colours of its trunk, thighs and shins."""

    time_s: float
    person: Person
    colours: Floats

    @classmethod
    def of(cls, frame: Frame, person: Person) -> "Sighting":
        joints = person.joints[:, :2]
        shares = np.linspace(0.2, 0.8, 6)[:, None, None]
        colours = []
        for upper, lower in itertools.pairwise([body.SHOULDERS, body.HIPS, body.KNEES, body.ANKLES]):
            places = (joints[upper] * (1 - shares) + joints[lower] * shares).reshape(-1, 2)
            x, y = places.astype(int).clip(0, np.array(frame.image.shape[1::-1]) - 1).T
            colours.append(np.median(cv2.cvtColor(frame.image[y, x][None], cv2.COLOR_RGB2LAB)[0], 0))
        return cls(frame.time_s, person, np.array(colours) * (0.5, 1, 1) * [[1], [0.8], [0.4]])

    @property
    def centre(self) -> Floats:
        return self.person.joints[body.SHOULDERS + body.HIPS, :2].mean(0)


class Identity:
    """One person's sightings, in time order."""

    def __init__(self, first: Sighting) -> None:
        self.sightings = [first]
        self._colours = first.colours

    def add(self, sighting: Sighting) -> None:
        self.sightings.append(sighting)
        self._colours = self._colours + (sighting.colours - self._colours) / min(len(self.sightings), 20)

    def movement_by(self, time_s: float) -> Floats:
        """Returns how far they are likely to have gone since they were last seen."""
        first, last = self.sightings[-3:][0], self.sightings[-1]
        velocity = (last.centre - first.centre) / max(last.time_s - first.time_s, 0.1)
        return velocity * (1, 0.3) * min(time_s - last.time_s, _LONGEST_GUESS_S)

    def cost(self, sighting: Sighting) -> float:
        last = self.sightings[-1]
        off = np.linalg.norm(sighting.centre - last.centre - self.movement_by(sighting.time_s))
        distance = float(off / body.height(last.person.joints)) / _DISTANCE
        is_lost = sighting.time_s - last.time_s > _LONGEST_GUESS_S
        return self.unlikeness(sighting.colours) + min(distance, _ANYWHERE if is_lost else 2)

    def unlikeness(self, colours: Floats) -> float:
        return float(np.linalg.norm(colours - self._colours)) / _COLOUR

    def could_go_on_as(self, later: "Identity") -> float:
        """Returns the cost of taking another for the same person, which is infinite if both were seen at once."""
        times = {sighting.time_s for sighting in self.sightings}
        return math.inf if any(s.time_s in times for s in later.sightings) else self.unlikeness(later._colours)


def assign(identities: list[Identity], sightings: Sequence[Sighting]) -> None:
    """Gives one frame's sightings to the identities that they fit best, or to new ones."""
    from scipy.optimize import linear_sum_assignment

    costs = [[one.cost(sighting) for one in identities] + [_STRANGER] * len(sightings) for sighting in sightings]
    chosen = linear_sum_assignment(costs)[1] if sightings else []
    known = len(identities)
    for sighting, place in zip(sightings, chosen, strict=True):
        if place < known:
            identities[place].add(sighting)
        else:
            identities.append(Identity(sighting))


def lasting(identities: Sequence[Identity]) -> list[Identity]:
    """Joins those that are one person seen at different times, and leaves out the glimpses."""
    kept: list[Identity] = []
    for identity in sorted(identities, key=lambda one: -len(one.sightings)):
        same = min(kept, key=identity.could_go_on_as, default=None)
        if same and identity.could_go_on_as(same) < _STRANGER - _ANYWHERE / 2:
            same.sightings = sorted([*same.sightings, *identity.sightings], key=lambda sighting: sighting.time_s)
        elif len(identity.sightings) >= _FEWEST_SIGHTINGS and max(s.person.support for s in identity.sightings) >= SURE:
            kept.append(identity)
    for first, second in itertools.combinations(kept, 2):
        _untangle(first, second)
    return sorted(kept, key=lambda one: (one.sightings[0].time_s, one.sightings[0].centre[0]))


def _untangle(first: Identity, second: Identity) -> None:
    """Swaps two people back where their clothes, seen clearly before and after a meeting, show a mix-up."""
    theirs = {sighting.time_s: sighting for sighting in second.sightings}
    apart = []  # the stretches in which both are seen, at a distance
    for is_apart, run in itertools.groupby(first.sightings, lambda own: _are_apart(own, theirs.get(own.time_s))):
        if is_apart:
            pairs = [(own.time_s, own.colours, theirs[own.time_s].colours) for own in run]
            times, *colours = zip(*pairs, strict=True)
            apart.append((times[0], times[-1], np.median(colours, 1)))
    is_swapped = False
    for (_, parted, _), (met_again, _, after) in itertools.pairwise(apart):
        before = apart[0][2]
        should_be = bool(np.linalg.norm(before - after[::-1]) < 0.9 * np.linalg.norm(before - after))
        if should_be != is_swapped:
            is_swapped = should_be
            cut = (parted + met_again) / 2
            ours, others = ([s for s in one.sightings if s.time_s > cut] for one in (first, second))
            first.sightings = [s for s in first.sightings if s.time_s <= cut] + others
            second.sightings = [s for s in second.sightings if s.time_s <= cut] + ours


def _are_apart(one: Sighting, other: Sighting | None) -> bool:
    return other is not None and bool(
        np.linalg.norm(one.centre - other.centre) > _CLOSE * body.height(one.person.joints)
    )
