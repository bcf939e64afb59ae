"""Following everybody in a video."""

import itertools
import json
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from actline.core.cache import cached, file_digest, find_cached
from actline.core.grid import Floats, Pixels
from actline.core.progress import with_progress
from actline.pose import body
from actline.pose.blazepose import Person, Region
from actline.pose.cut import cut, square
from actline.pose.identities import Identity, Sighting, assign, lasting
from actline.pose.searching import is_same, look_around, without
from actline.pose.tracker import settle
from actline.video import Frame, VideoReader, frame_edges, prefetch

_VERSION = 1
RATE = 5
_SHORT_SIDE = 480
_SEARCH_EVERY = 5
_LOOKS_BACK = 10
# Somebody who is not seen for longer has left. Until then they are hidden, and their box goes on.
_HIDDEN_S = 2
_PORTRAIT_SIDE = 64


@dataclass(frozen=True)
class Followed:
    """A person in a video.

    Attributes:
        times: When they were seen.
        boxes: Left, top, right and bottom at those times, in shorter sides of the picture.
        portrait: A small JPEG picture.
    """

    name: str
    times: Floats
    boxes: Floats
    portrait: bytes

    @cached_property
    def stays(self) -> list[tuple[float, float]]:
        """The start and the end of each stay in the picture."""
        parts = np.split(self.times, np.flatnonzero(np.diff(self.times) > _HIDDEN_S) + 1)
        return [(max(float(part[0]) - 1 / RATE, 0), float(part[-1]) + 1 / RATE) for part in parts]

    def box_at(self, time_s: float) -> Floats | None:
        """Returns None while they are away."""
        if not any(start <= time_s <= end for start, end in self.stays):
            return None
        after = int(np.searchsorted(self.times, time_s))
        near = slice(max(after - 1, 0), after + 1)
        times, boxes = self.times[near], self.boxes[near]
        if np.ptp(times) > _HIDDEN_S:
            return boxes[np.abs(times - time_s).argmin()]
        return np.array([np.interp(time_s, times, edge) for edge in boxes.T])


def follow_everybody(video: Path) -> list[Followed]:
    """Returns the people in a video, in the order in which they appear. It is cached."""
    return _read(cached("poses", _key(video), ".json", partial(_store, video)))


def find_followed(video: Path) -> list[Followed]:
    """Returns the same, but only if that has been worked out."""
    entry = find_cached("poses", _key(video), ".json")
    return _read(entry) if entry else []


def _key(video: Path) -> list[object]:
    return ["people", _VERSION, file_digest(video)]


def _read(entry: Path) -> list[Followed]:
    return [
        Followed(f"person {number}", np.array(one["times"]), np.array(one["boxes"]), bytes.fromhex(one["portrait"]))
        for number, one in enumerate(json.loads(entry.read_bytes()), 1)
    ]


def _store(video: Path, path: Path) -> None:
    tracker = _Tracker()
    frames = prefetch(VideoReader(video, rate=RATE, short_side=_SHORT_SIDE))
    for frame in with_progress(frames, f"Finding the people in {video.name}", frame_edges(video)[-1] * RATE):
        tracker.push(frame)
    people = [
        {
            "times": [sighting.time_s for sighting in identity.sightings],
            "boxes": [(_box(sighting.person) / tracker.side).round(4).tolist() for sighting in identity.sightings],
            "portrait": tracker.portraits[identity][1].hex(),
        }
        for identity in lasting(tracker.identities)
    ]
    path.write_text(json.dumps(people), encoding="utf-8")


class _Tracker:
    def __init__(self) -> None:
        self.identities: list[Identity] = []
        self.portraits: dict[Identity, tuple[float, bytes]] = {}
        self.side = 1
        self._latest: deque[tuple[Frame, list[Person]]] = deque(maxlen=_LOOKS_BACK)
        self._frames = self._searches = 0

    def push(self, frame: Frame) -> None:
        if self._latest and self._latest[-1][0].time_s == frame.time_s:
            return  # the video is slower than the tracker
        self.side = min(frame.image.shape[:2])
        people: list[Person] = []
        recent = [one for one in self.identities if frame.time_s - one.sightings[-1].time_s < _HIDDEN_S / 2]
        for identity in sorted(recent, key=lambda one: -one.sightings[-1].time_s):
            region = identity.sightings[-1].person.region
            right, down = identity.movement_by(frame.time_s).tolist()
            people += _found_again(frame.image, region._replace(x=region.x + right, y=region.y + down), people)
        has_lost = len(people) < len(self._latest[-1][1]) if self._latest else False
        if has_lost or self._frames < 2 or self._frames % _SEARCH_EVERY == 0:
            before = self._latest[-1][0].image if self._latest else None
            people += look_around(frame.image, people, self._searches, before)
            self._searches += 1
        assign(self.identities, [Sighting.of(frame, person) for person in people])
        for identity in (one for one in self.identities if one.sightings[-1].time_s == frame.time_s):
            self._portray(identity, frame.image)
            self._look_back(identity)
        self._latest.append((frame, people))
        self._frames += 1

    def _look_back(self, identity: Identity) -> None:
        """Follows somebody who has just been found backwards, through the frames that missed them."""
        place = len(identity.sightings) - 1
        last_seen = identity.sightings[place - 1].time_s if place else -math.inf
        for frame, people in itertools.takewhile(lambda seen: seen[0].time_s > last_seen, reversed(self._latest)):
            found = _found_again(frame.image, identity.sightings[place].person.region, people)
            if not found:
                return
            people += found
            identity.sightings.insert(place, Sighting.of(frame, found[0]))

    def _portray(self, identity: Identity, image: Pixels) -> None:
        person = identity.sightings[-1].person
        if person.support > self.portraits.get(identity, (0, b""))[0]:
            left, top, right, bottom = _box(person).tolist()
            around = square((left + right) / 2, (top + bottom) / 2, max(right - left, bottom - top))
            picture = cv2.cvtColor(cut(image, around, _PORTRAIT_SIDE), cv2.COLOR_RGB2BGR)
            self.portraits[identity] = person.support, cv2.imencode(".jpg", picture)[1].tobytes()


def _found_again(image: Pixels, region: Region, others: Sequence[Person]) -> list[Person]:
    """Returns the person in a region, if there is one. Where the network slips to another, that one is painted over."""
    person = settle(image, region, 0.3)
    if person and any(is_same(person, other) for other in others):
        person = settle(without(image, others), region, 0.3)
    return [person] if person and not any(is_same(person, other) for other in others) else []


def _box(person: Person) -> Floats:
    """Takes in the head, the hands and the feet, which lie beyond the joints."""
    low, high = body.bounds(person.joints)
    margin = 0.12 * body.height(person.joints)
    return np.concatenate([low - margin, high + margin]).astype(float)
