"""Noticing, at next to no cost, that a video shows more than one person."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from numpy.typing import NDArray

from actline.encoders.views import Views
from actline.formats.poses.finding import find_poses
from actline.pose.searching import look_around
from actline.pose.tracker import SURE
from actline.video import Form, Frame

_SIDE = 72
_LEVEL = 14
# Counting people is dear, so it gets rarer as a video goes on.
_LOOK_EVERY_S, _COUNT_EVERY_S = 0.26, (5, 60)
# In shorter sides of the picture: the least that a person measures.
_SMALLEST = 0.15


class Crowd:
    """Looks for large things that move far apart. Where poses are estimated anyway, it also counts people.

    Attributes:
        aspect: The picture's width over its height.
    """

    def __init__(self, views: Views, video: Path) -> None:
        self.aspect = 1.0
        self._form = min(views.forms, key=lambda form: form.short_side or math.inf)
        self._estimated = [f for e, f in zip(views.encoders, views.forms, strict=True) if e.estimates_poses]
        if self._estimated and find_poses(video):  # the file says who is there, and the estimator may not be installed
            self._estimated = []
        self._before: Frame | None = None
        self._counted_s = -math.inf
        self._movers: list[int] = []
        self._people: list[int] = []

    @property
    def share(self) -> float:
        """Of the moments that show anybody, the share that show several."""
        seen = [[count > 1 for count in counts if count] for counts in (self._movers, self._people)]
        return max(fmean(moments or [0]) for moments in seen)

    def push(self, rows: Sequence[Mapping[Form, Frame]]) -> None:
        for row in rows:
            if (frame := row.get(self._form)) and (
                not self._before or frame.time_s - self._before.time_s > _LOOK_EVERY_S
            ):
                self._look(frame)
            for frame in (row[form] for form in self._estimated[:1] if form in row):
                if frame.time_s - self._counted_s > np.clip(frame.time_s / 4, *_COUNT_EVERY_S):
                    self._counted_s = frame.time_s
                    self._people.append(sum(person.support >= SURE for person in look_around(frame.image, [], 1)))

    def _look(self, frame: Frame) -> None:
        height, width = frame.image.shape[:2]
        self.aspect = width / height
        grey = frame.image if frame.image.ndim == 2 else cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY)
        scale = _SIDE / min(height, width)
        small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        if self._before and self._before.image.shape == small.shape:
            self._movers.append(_count_movers(cv2.absdiff(small, self._before.image) > _LEVEL))
        self._before = Frame(frame.time_s, small)


def _count_movers(moving: NDArray[np.bool_]) -> int:
    """Counts the patches that are apart sideways by two thirds of their size, as the limbs of one body are not."""
    patches = cv2.morphologyEx(moving.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 3), np.uint8))
    boxes = cv2.connectedComponentsWithStats(patches)[2][1:, :4]
    boxes = boxes[boxes[:, 2:].max(1) >= _SMALLEST * _SIDE]
    grown = np.zeros_like(patches)
    for left, _, width, height in boxes.tolist():
        margin = max(width, height) // 3
        grown[:, max(left - margin, 0) : left + width + margin] = 1
    return cv2.connectedComponents(grown)[0] - 1
