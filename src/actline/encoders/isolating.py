"""A video of several people as a video of each alone, for a model that has learned from one at a time."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from actline.core.cache import cached, key_digest
from actline.core.grid import Floats, Pixels, to_frame
from actline.encoders.extraction import batches_of, feature_facts
from actline.encoders.views import Views, ViewsEncoding
from actline.formats.arrays import RowWriter, open_array
from actline.pose.people import Followed
from actline.video import Form, Frame, VideoReader, frame_edges

# Others are taken out with this margin, in shares of their box, which holds their shadows and their swing.
_MARGIN = 0.2


class Stay(NamedTuple):
    """A person's features from the first row that shows them."""

    person: Followed
    first_row: int
    values: Floats


def features_of_each(video: Path, views: Views, people: Sequence[Followed], aspect: float) -> list[Stay]:
    """Decodes a video once, and encodes each person from their first to their last appearance.

    Args:
        aspect: The shape of the pictures that the model knows. Each person gets a window of that shape.
    """
    key = ["people", feature_facts(video, views), aspect, [key_digest(one.boxes.tolist()) for one in people]]
    folder = cached("features", key, "", partial(_extract, video, views, people, aspect))
    files = ((one, folder / f"{one.name}.npy") for one in people)
    return [Stay(one, _rows(one, views).start, open_array(file)) for one, file in files if file.stat().st_size]


def _rows(person: Followed, views: Views) -> range:
    """Starts on a row at which every view is due."""
    every = math.lcm(*(form.every for form in views.forms))
    first = to_frame(person.stays[0][0], views.rate) // every * every
    return range(first, max(to_frame(person.stays[-1][1], views.rate), first + 1))


def _extract(video: Path, views: Views, people: Sequence[Followed], aspect: float, folder: Path) -> None:
    folder.mkdir()
    rooms: dict[Form, _EmptyRoom] = defaultdict(_EmptyRoom)
    with ExitStack() as files:
        writers = [RowWriter(files.enter_context((folder / f"{one.name}.npy").open("wb"))) for one in people]
        cameras = [_Camera(one, people, aspect) for one in people]
        encodings = [ViewsEncoding(views) for _ in people]
        numbers = itertools.count()
        for batch in batches_of(VideoReader(video, rate=views.rate), views, frame_edges(video)):
            alone: list[list[dict[Form, Frame]]] = [[] for _ in people]
            for row, number in zip(batch, numbers, strict=False):
                boxes = [one.box_at((number + 0.5) / views.rate) for one in people]
                for form, frame in row.items():
                    rooms[form].update(frame.image, boxes)
                for place, person in enumerate(people):
                    if number in _rows(person, views):
                        pictures = {form: rooms[form].leaving(place, row[form].image, boxes) for form in row}
                        seen = cameras[place].windows(pictures, boxes[place])
                        alone[place].append({form: Frame(row[form].time_s, seen[form]) for form in row})
            for writer, encoding, rows in zip(writers, encodings, alone, strict=True):
                writer.add(encoding.push(rows))
        for writer, encoding in zip(writers, encodings, strict=True):
            writer.add(encoding.finish())


class _EmptyRoom:
    """How each part of the picture last looked with nobody in it."""

    def __init__(self) -> None:
        self._picture = np.zeros(0, np.uint8)

    def update(self, image: Pixels, boxes: Sequence[Floats | None]) -> None:
        covered = _mask(image, boxes, _MARGIN)
        if self._picture.shape != image.shape:
            self._picture = cv2.inpaint(image, covered, 3, cv2.INPAINT_TELEA)
        cv2.copyTo(image, 1 - covered, self._picture)

    def leaving(self, place: int, image: Pixels, boxes: Sequence[Floats | None]) -> Pixels:
        """Returns a picture with only one of its people."""
        others = _mask(image, [*boxes[:place], *boxes[place + 1 :]], _MARGIN)
        return cv2.copyTo(self._picture, others * (1 - _mask(image, [boxes[place]], 0)), image.copy())


def _mask(image: Pixels, boxes: Sequence[Floats | None], margin: float) -> Pixels:
    mask = np.zeros(image.shape[:2], np.uint8)
    for box in (box for box in boxes if box is not None):
        grown = box + margin * (box[2:] - box[:2]).max() * np.array([-1, -0.5, 1, 0.5])
        left, top, right, bottom = np.rint(grown * min(mask.shape)).astype(int).clip(0).tolist()
        mask[top:bottom, left:right] = 1
    return mask


class _Camera:
    """A window of full height that keeps as clear of the others as it can, and moves only when its person leaves it."""

    def __init__(self, person: Followed, people: Sequence[Followed], aspect: float) -> None:
        self._width = aspect
        low, high = person.boxes[:, 0].min(), person.boxes[:, 2].max()
        self._left = (low + high - aspect) / 2
        for other in (one for one in people if one is not person):
            if other.boxes[:, 0].min() + other.boxes[:, 2].max() > low + high:
                self._left = max(min(self._left, other.boxes[:, 0].min() - aspect), min(high - aspect, self._left))
            else:
                self._left = min(max(self._left, other.boxes[:, 2].max()), max(low, self._left))

    def windows(self, pictures: Mapping[Form, Pixels], box: Floats | None) -> dict[Form, Pixels]:
        if box is not None:
            self._left = min(max(self._left, box[2] - self._width), box[0])
        return {form: self._cut(image) for form, image in pictures.items()}

    def _cut(self, image: Pixels) -> Pixels:
        height, width = image.shape[:2]
        kept = min(round(self._width * height), width)
        left = min(max(round(self._left * min(height, width)), 0), width - kept)
        return np.ascontiguousarray(image[:, left : left + kept])
