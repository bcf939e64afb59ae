"""Following one person through a video with BlazePose.

The detector misses people who are small or turned away. So it also looks where the picture moves and at one tile after
another, and a person who is found is followed backwards through the frames just before.
"""

import itertools
import math
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np

from actline.modalities.blazepose import Person, Region, detect, find_joints
from actline.modalities.body import Floats, nobody
from actline.modalities.draw import Pixels

VERSION = 1
SHORT_SIDE = 720
LOOKAHEAD = 12

_RIVAL_EVERY = 12
_MOTION_SIDE, _MOTION_LEVEL = 120, 14


class PoseTracker:
    """Gives the joints of each frame pushed, in order, at most `LOOKAHEAD` frames late."""

    def __init__(self) -> None:
        self._region: Region | None = None
        self._step = (0.0, 0.0)
        self._empty: deque[Pixels] = deque()
        self._previous: Pixels | None = None
        self._frames = self._searches = 0

    def push(self, image: Pixels) -> list[Floats]:
        """Takes an RGB picture, and returns the joints of the frames that are now settled."""
        person = self._find(image)
        self._previous, self._frames = image, self._frames + 1
        if person is None:
            self._empty.append(image)
            if len(self._empty) <= LOOKAHEAD:
                return []
            self._empty.popleft()
            self._region = None
            return [nobody()]
        earlier = self._look_back(person.region)
        return [*earlier, _scaled(person, image)]

    def finish(self) -> list[Floats]:
        """Returns the joints of the frames that are still held."""
        return [nobody() for _ in self._empty]

    def _find(self, image: Pixels) -> Person | None:
        person, last = None, self._region
        if last is not None:
            person = _settle(image, last._replace(x=last.x + self._step[0], y=last.y + self._step[1]), 0.2)
        followed = person
        if person is None:
            person = next(filter(None, (_settle(image, region) for region in self._candidates(image))), None)
        elif self._frames % _RIVAL_EVERY == 0:
            person = _largest(image, person)
        self._step = (0.0, 0.0)
        if person is not None:
            self._region = person.region
            if last is not None and person is followed:
                self._step = 0.7 * (person.region.x - last.x), 0.5 * (person.region.y - last.y)
        return person

    def _candidates(self, image: Pixels) -> Iterator[Region]:
        yield from sorted(detect(image, _whole(image)), key=lambda region: -region.side)
        if self._previous is not None and (moving := _moving(self._previous, image)):
            yield from detect(image, moving)
            yield moving
        tiles = _tiles(image)
        self._searches += 1
        yield from detect(image, tiles[self._searches % len(tiles)])

    def _look_back(self, region: Region) -> list[Floats]:
        found = [nobody() for _ in self._empty]
        for index in reversed(range(len(found))):
            if (person := _settle(self._empty[index], region, 0.1)) is None:
                break
            found[index], region = _scaled(person, self._empty[index]), person.region
        self._empty.clear()
        return found


def _settle(image: Pixels, region: Region, tolerance: float = 0.03) -> Person | None:
    """Finds the joints, and looks again while the person lies elsewhere than the region supposed."""
    for _ in range(3):
        if (person := find_joints(image, region)) is None:
            return None
        better = person.region
        off = 2 * math.hypot(better.x - region.x, better.y - region.y) + abs(better.side - region.side)
        if off < tolerance * region.side:
            break
        region = better
    return person


def _largest(image: Pixels, followed: Person) -> Person:
    """Changes to another person only if they are clearly larger, so that two of a size are not swapped."""
    least = 1.3 * followed.region.side
    rivals = (_settle(image, region) for region in detect(image, _whole(image)) if region.side > least)
    return next((rival for rival in rivals if rival and rival.region.side > least), followed)


def _scaled(person: Person, image: Pixels) -> Floats:
    side = min(image.shape[:2])
    return person.joints / np.array([side, side, 1], np.float32)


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
