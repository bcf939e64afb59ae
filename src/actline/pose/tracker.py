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
_POSSIBLE, SURE = 0.2, 0.4
# In sides of the person's region.
_LITTLE_MOVEMENT = 0.08
_MOTION_SIDE, _MOTION_LEVEL = 120, 14


class PoseTracker:
    """Gives the joints of each frame pushed, in order, at most `LOOKAHEAD` frames late.

    Args:
        skips: While it is sure of the person and the limbs move little, look only at every other frame.
        weighs: Lower the joints' confidence where the pose has little support, as a pattern on a sofa has.
    """

    def __init__(self, *, skips: bool, weighs: bool = False) -> None:
        self._skips = skips
        self._weighs = weighs
        self._skipped: Pixels | None = None
        self._sure: Person | None = None
        self._region: Region | None = None
        self._step = (0.0, 0.0)
        self._doubtful: deque[tuple[Pixels, Person | None]] = deque()
        self._previous: Pixels | None = None
        self._frames = self._searches = self._doubts = 0

    def push(self, image: Pixels) -> list[Floats]:
        """Takes an RGB picture, and returns the joints of the frames that are now settled."""
        if self._skips and self._sure and self._skipped is None:
            self._skipped = image
            return []
        person = self._find(image)
        self._catch_up(person)
        self._previous = image
        self._frames += 1
        self._sure = person if person is not None and person.support >= SURE else None
        if self._sure:
            self._doubts = 0
            self._look_back(self._sure.region)
            return [*self.finish(), self._joints(image, person)]
        self._doubts += 1
        self._doubtful.append((image, person))
        return [self._joints(*self._doubtful.popleft())] if len(self._doubtful) > LOOKAHEAD else []

    def finish(self) -> list[Floats]:
        """Returns the joints of the frames that are still held."""
        self._catch_up(None)
        return [self._joints(*self._doubtful.popleft()) for _ in range(len(self._doubtful))]

    def _joints(self, image: Pixels, person: Person | None) -> Floats:
        if person is None:
            return nobody()
        side = min(image.shape[:2])
        return person.joints / np.array([side, side, 1 / weight_of(person.support) if self._weighs else 1], np.float32)

    def _catch_up(self, after: Person | None) -> None:
        if self._skipped is not None and self._sure:
            self._doubtful.append((self._skipped, _between(self._skipped, self._sure, after)))
        self._skipped = None

    def _find(self, image: Pixels) -> Person | None:
        followed = None
        last = self._region
        if last is not None:
            followed = settle(image, last._replace(x=last.x + self._step[0], y=last.y + self._step[1]), 0.2)
        person = followed
        if self._search_is_due(person):
            for region in self._candidates(image):
                if (person := _better(person, settle(image, region))) and person.support >= SURE:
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
        return followed.support < SURE and (self._doubts in (1, 4) or self._doubts % LOOKAHEAD == LOOKAHEAD - 2)

    def _candidates(self, image: Pixels) -> Iterator[Region]:
        yield from sorted(detect(image, whole_picture(image)), key=lambda region: -region.side)
        if self._previous is not None and (moving := moving_region(self._previous, image)):
            yield moving
            yield from detect(image, moving)
        tiles = tiles_of(image)
        self._searches += 1
        yield from detect(image, tiles[self._searches % len(tiles)])

    def _look_back(self, region: Region) -> None:
        for index in reversed(range(len(self._doubtful))):
            image, first = self._doubtful[index]
            if (first and is_near(first.region, region, 0.2)) or (person := settle(image, region, 0.1)) is None:
                break
            self._doubtful[index] = (image, _better(first, person))
            region = person.region


def _between(image: Pixels, before: Person, after: Person | None) -> Person | None:
    """Returns the person in a skipped frame: half-way between its neighbours, unless those differ too much."""
    if after is None or not is_near(before.region, after.region, 0.6):
        return settle(image, before.region, 0.2)
    x, y, side = np.mean([before.region[:3], after.region[:3]], 0).tolist()
    region = Region(x, y, side, before.region.angle)
    moves = after.joints[:, :2] - before.joints[:, :2]
    if np.abs(moves - moves.mean(0)).max() > _LITTLE_MOVEMENT * side:
        return settle(image, region, 0.2)
    return Person((before.joints + after.joints) / 2, region, after.support)


def _better(first: Person | None, second: Person | None) -> Person | None:
    return first if second is None or (first is not None and first.support >= second.support) else second


def settle(image: Pixels, region: Region, tolerance: float = 0.06) -> Person | None:
    """Finds the joints, and looks again while the person lies elsewhere than the region supposed."""
    for _ in range(3):
        if (person := find_joints(image, region)) is None:
            return None
        if is_near(person.region, region, tolerance):
            break
        region = person.region
    return person if person and person.support >= _POSSIBLE else None


def is_near(first: Region, second: Region, tolerance: float) -> bool:
    off = 2 * math.hypot(first.x - second.x, first.y - second.y) + abs(first.side - second.side)
    return off < tolerance * second.side


def _largest(image: Pixels, followed: Person) -> Person:
    """Changes to another person only if they are clearly larger, so that two of a size are not swapped."""
    least = 1.3 * followed.region.side
    rivals = (settle(image, region) for region in detect(image, whole_picture(image)) if region.side > least)
    return next((rival for rival in rivals if rival and rival.support >= SURE and rival.region.side > least), followed)


def weight_of(support: Floats | float) -> Floats:
    return np.asarray(np.interp(support, (0.15, 0.55), (0, 1)))


def whole_picture(image: Pixels) -> Region:
    height, width = image.shape[:2]
    return Region(width / 2, height / 2, max(width, height))


def tiles_of(image: Pixels) -> list[Region]:
    """Overlapping squares of two sizes that cover a picture, the larger and the more central first."""
    height, width = image.shape[:2]
    tiles: list[Region] = []
    for side in (0.75 * min(height, width), 0.4 * min(height, width)):
        xs, ys = (np.linspace(side / 2, n - side / 2, math.ceil((n / side - 1) / 0.7) + 1) for n in (width, height))
        centres = sorted(itertools.product(xs, ys), key=lambda p: math.hypot(p[0] - width / 2, p[1] - height / 2))
        tiles += [Region(x, y, side) for x, y in centres]
    return tiles


def moving_region(before: Pixels, after: Pixels) -> Region | None:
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
