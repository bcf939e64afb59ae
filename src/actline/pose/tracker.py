"""Following one person through a video with BlazePose.

The detector misses people who are small or turned away. So it also looks where the picture moves and at one tile after
another, and a person who is found is followed backwards through the frames just before, in which there was doubt.
"""

import itertools
import math
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np

from actline.core.grid import Floats, Pixels
from actline.pose.blazepose import Person, Region, detect, find_joints
from actline.pose.body import nobody

SHORT_SIDE = 720
LOOKAHEAD = 12

_RIVAL_EVERY = 12
# The support from which a pose is kept, and from which no better one is looked for.
_POSSIBLE, _SURE = 0.2, 0.4
_MOTION_SIDE, _MOTION_LEVEL = 120, 14


class PoseTracker:
    """Gives the joints of each frame pushed, in order, at most `LOOKAHEAD` frames late."""

    def __init__(self) -> None:
        self._region: Region | None = None
        self._step = (0.0, 0.0)
        self._doubtful: deque[tuple[Pixels, Person | None]] = deque()
        self._previous: Pixels | None = None
        self._frames = self._searches = self._doubts = 0

    def push(self, image: Pixels) -> list[Floats]:
        """Takes an RGB picture, and returns the joints of the frames that are now settled."""
        person = self._find(image)
        self._previous = image
        self._frames += 1
        if person is not None and person.support >= _SURE:
            self._doubts = 0
            self._look_back(person.region)
            return [*self.finish(), _scaled(image, person)]
        self._doubts += 1
        self._doubtful.append((image, person))
        return [_scaled(*self._doubtful.popleft())] if len(self._doubtful) > LOOKAHEAD else []

    def finish(self) -> list[Floats]:
        """Returns the joints of the frames that are still held."""
        return [_scaled(*self._doubtful.popleft()) for _ in range(len(self._doubtful))]

    def _find(self, image: Pixels) -> Person | None:
        followed = None
        last = self._region
        if last is not None:
            followed = _settle(image, last._replace(x=last.x + self._step[0], y=last.y + self._step[1]), 0.2)
        person = followed
        if self._search_is_due(person):
            for region in self._candidates(image):
                if (person := _better(person, _settle(image, region))) and person.support >= _SURE:
                    break
        elif person is not None and self._frames % _RIVAL_EVERY == 0:
            person = _largest(image, person)
        self._step = (0.0, 0.0)
        if person is not None:
            self._region = person.region
            if last is not None and person is followed:
                self._step = 0.7 * (person.region.x - last.x), 0.5 * (person.region.y - last.y)
        elif self._doubts > LOOKAHEAD:
            self._region = None
        return person

    def _search_is_due(self, followed: Person | None) -> bool:
        """A search costs as much as several frames, so it gets rarer as doubt goes on. Looking back fills in."""
        if followed is None:
            return self._doubts < 3 or self._doubts % 2 == 0
        return followed.support < _SURE and (self._doubts in (1, 4) or self._doubts % LOOKAHEAD == LOOKAHEAD - 2)

    def _candidates(self, image: Pixels) -> Iterator[Region]:
        yield from sorted(detect(image, _whole(image)), key=lambda region: -region.side)
        if self._previous is not None and (moving := _moving(self._previous, image)):
            yield moving
            yield from detect(image, moving)
        tiles = _tiles(image)
        self._searches += 1
        yield from detect(image, tiles[self._searches % len(tiles)])

    def _look_back(self, region: Region) -> None:
        for index in reversed(range(len(self._doubtful))):
            image, first = self._doubtful[index]
            if (first and _near(first.region, region, 0.2)) or (person := _settle(image, region, 0.1)) is None:
                break
            self._doubtful[index] = (image, _better(first, person))
            region = person.region


def _better(first: Person | None, second: Person | None) -> Person | None:
    return first if second is None or (first is not None and first.support >= second.support) else second


def _settle(image: Pixels, region: Region, tolerance: float = 0.06) -> Person | None:
    """Finds the joints, and looks again while the person lies elsewhere than the region supposed."""
    for _ in range(3):
        if (person := find_joints(image, region)) is None:
            return None
        if _near(person.region, region, tolerance):
            break
        region = person.region
    return person if person and person.support >= _POSSIBLE else None


def _near(first: Region, second: Region, tolerance: float) -> bool:
    off = 2 * math.hypot(first.x - second.x, first.y - second.y) + abs(first.side - second.side)
    return off < tolerance * second.side


def _largest(image: Pixels, followed: Person) -> Person:
    """Changes to another person only if they are clearly larger, so that two of a size are not swapped."""
    least = 1.3 * followed.region.side
    rivals = (_settle(image, region) for region in detect(image, _whole(image)) if region.side > least)
    return next((rival for rival in rivals if rival and rival.support >= _SURE and rival.region.side > least), followed)


def _scaled(image: Pixels, person: Person | None) -> Floats:
    side = min(image.shape[:2])
    return nobody() if person is None else person.joints / np.array([side, side, 1], np.float32)


def _whole(image: Pixels) -> Region:
    height, width = image.shape[:2]
    return Region(width / 2, height / 2, max(width, height))


def _tiles(image: Pixels) -> list[Region]:
    """Overlapping squares of two sizes that cover a picture, the larger and the more central first."""
    height, width = image.shape[:2]
    tiles: list[Region] = []
    for side in (0.75 * min(height, width), 0.4 * min(height, width)):
        xs, ys = (np.linspace(side / 2, n - side / 2, math.ceil((n / side - 1) / 0.7) + 1) for n in (width, height))
        centres = sorted(itertools.product(xs, ys), key=lambda p: math.hypot(p[0] - width / 2, p[1] - height / 2))
        tiles += [Region(x, y, side) for x, y in centres]
    return tiles


def _moving(before: Pixels, after: Pixels) -> Region | None:
    """Returns a region around the largest patch that changed between two pictures."""
    if before.shape != after.shape:
        return None
    scale = min(_MOTION_SIDE / min(after.shape[:2]), 1)
    change = cv2.resize(cv2.absdiff(before, after), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).max(2)
    patches = cv2.dilate((change > _MOTION_LEVEL).astype(np.uint8), np.ones((7, 5), np.uint8))
    stats = cv2.connectedComponentsWithStats(patches)[2][1:]
    if not len(stats):
        return None
    left, top, width, height = (stats[stats[:, cv2.CC_STAT_AREA].argmax(), :4] / scale).tolist()
    return Region(left + width / 2, top + height / 2, max(1.5 * max(width, height), 0.15 * min(after.shape[:2])))
