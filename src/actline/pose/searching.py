"""Finding the people in a picture who are not yet known."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from actline.core.grid import Pixels
from actline.pose import body
from actline.pose.blazepose import Person, Region, detect
from actline.pose.tracker import SURE, moving_region, settle, tiles_of, whole_picture

_GREY = (127, 127, 127)
_MOST_PEOPLE = 8


def look_around(image: Pixels, known: Sequence[Person], turn: int, before: Pixels | None = None) -> list[Person]:
    """Returns further people. Whoever is found is painted over, so that the detector turns to the next.

    Args:
        turn: Counts the searches. Each takes in other tiles of the picture, for people who are small; the first, all.
        before: An earlier picture. What has moved since is looked at too.
    """
    tiles = tiles_of(image)
    large = [tile for tile in tiles if tile.side == tiles[0].side]
    areas = [whole_picture(image), *(large if turn == 0 else [large[turn % len(large)], tiles[-turn % len(tiles)]])]
    found: list[Person] = []
    rest = without(image, known)

    def take(region: Region) -> bool:
        nonlocal rest
        person = settle(rest, region, 0.15)
        if person is None or person.support < SURE or any(is_same(person, other) for other in [*known, *found]):
            return False
        found.append(person)
        rest = without(rest, [person])
        return True

    for area in areas:
        while len(found) < _MOST_PEOPLE and any([take(region) for region in detect(rest, area)]):  # noqa: C419
            pass
    if before is not None and before.shape == image.shape:
        for _ in range(2):
            region = moving_region(without(before, [*known, *found], 0.6), without(image, [*known, *found], 0.6))
            if region is None or not (take(region) or any(map(take, detect(rest, region)))):
                break
    return found


def without(image: Pixels, people: Iterable[Person], margin: float = 0.1) -> Pixels:
    """Paints people over, with a margin in shares of their height."""
    painted = image.copy()
    for person in people:
        hull = cv2.convexHull(np.rint(person.joints[:, :2]).astype(np.int32))
        cv2.fillConvexPoly(painted, hull, _GREY)
        cv2.polylines(painted, [hull], True, _GREY, max(1, round(2 * margin * float(body.height(person.joints)))))
    return painted


def is_same(first: Person, second: Person) -> bool:
    """Says whether two poses lie on one body."""
    distances = np.linalg.norm(first.joints[:, :2] - second.joints[:, :2], axis=1)
    size = max(float(body.height(first.joints)), float(body.height(second.joints)))
    trunk = np.linalg.norm((first.joints - second.joints)[body.SHOULDERS + body.HIPS, :2].mean(0))
    return bool(min(np.median(distances), 1.5 * trunk) < 0.13 * size)
