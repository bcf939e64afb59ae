"""A copy of a video with the current action and the timeline drawn under the picture."""

import bisect
import functools
import itertools
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from actline.core.colours import ink_on, label_colours, to_rgb
from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.grid import Pixels
from actline.core.labels import BACKGROUND
from actline.core.progress import with_progress
from actline.core.timeline import Segment, Timeline
from actline.pose.people import Followed
from actline.report.chart import Chart
from actline.video import Frame, VideoReader, probe, write_video

log = logging.getLogger(__name__)


def write_overlay(
    video: PathLike, timeline: Timeline, out: PathLike, *, labels: Iterable[str] = (), people: Sequence[Followed] = ()
) -> None:
    """Writes an upright H.264 copy without sound, in which every frame keeps its time.

    The drawing goes in a band below the picture, so that it hides nothing. `labels` are all of the model's, which
    settle the colours. `people` get a box, with their name and what they do.
    """
    if Path(out).resolve() == Path(video).resolve():
        raise ActlineError(f"{out} is the video itself. Choose another name for the copy.")
    info = probe(video)
    colours = label_colours({*labels, *timeline.labels})
    height = max(20, min(info.width, info.height) // 12)
    band = _Band(timeline.in_seconds(info.fps), colours, info.width, height, info.duration)

    def frames() -> Iterator[Frame]:
        for time_s, image in with_progress(VideoReader(video), f"Drawing on {Path(video).name}", info.frames):
            if image.shape[:2] != (info.height, info.width):  # a stream may change its size part-way
                image = np.asarray(Image.fromarray(image).resize((info.width, info.height)))
            active = band.active_at(time_s + 0.5 / info.fps)
            drawn = np.concatenate([image, band.at(time_s, active)])
            for person in people:
                band.frame_person(drawn[: info.height], person, time_s, active)
            yield Frame(time_s, drawn)

    write_video(out, frames(), info.fps)


class _Band:
    """The action's name above a bar for each subject, track and overlap."""

    def __init__(
        self, timeline: Timeline, colours: Mapping[str, str], width: int, height: int, duration: float
    ) -> None:
        self.width = width
        self.height = height
        self.scale = width / duration
        self.colours = colours
        self.caption = functools.lru_cache(32)(self._caption)
        lanes = [lane.segments for lane in Chart.of(timeline).lanes()]
        lane = max(4, height // 2 // len(lanes))
        self.bar = np.full((lane * len(lanes), width, 3), to_rgb(self.colours[BACKGROUND]), np.uint8)
        self.edges = sorted({time for s in timeline for time in (s.start, s.end)})
        self.active: list[list[Segment]] = [[] for _ in range(len(self.edges) + 1)]
        for top, s in ((lane * row, s) for row, segments in enumerate(lanes) for s in segments):
            left = int(s.start * self.scale)
            self.bar[top : top + lane, left : max(left + 1, round(s.end * self.scale))] = to_rgb(self.colours[s.label])
            for i in range(bisect.bisect(self.edges, s.start), bisect.bisect(self.edges, s.end)):
                self.active[i].append(s)

    def active_at(self, time_s: float) -> list[Segment]:
        return self.active[bisect.bisect(self.edges, time_s)]

    def frame_person(self, image: Pixels, person: Followed, time_s: float, active: Sequence[Segment]) -> None:
        """Draws a box around a person, under their name and what they do."""
        if (box := person.box_at(time_s)) is None:
            return
        height, width = image.shape[:2]
        left, top, right, bottom = (
            np.rint(box * min(height, width)).astype(int).clip(0, [width - 1, height - 1] * 2).tolist()
        )
        own = [s for s in active if s.subject == person.name]
        colour = self.colours[own[0].label if own else BACKGROUND]
        cv2.rectangle(image, (left, top), (right, bottom), to_rgb(colour), max(1, self.height // 20))
        tag = self.caption(_words(own) or person.name, colour, min(round(0.6 * self.height), height), fills=False)
        x, y = min(left, width - tag.shape[1]), min(max(top - len(tag), 0), height - len(tag))
        image[y : y + len(tag), x : x + tag.shape[1]] = tag

    def at(self, time_s: float, active: Sequence[Segment]) -> NDArray[np.uint8]:
        """Returns the band for a frame."""
        colour = self.colours[active[0].label if active else BACKGROUND]
        image = np.concatenate([self.caption(_words(active) or BACKGROUND, colour, self.height, fills=True), self.bar])
        x = int(time_s * self.scale)
        half = max(1, self.height // 20)
        image[self.height :, max(0, x - 2 * half) : x + 2 * half] = 255
        image[self.height :, max(0, x - half) : x + half] = 0
        return image

    def _caption(self, text: str, colour: str, height: int, *, fills: bool) -> NDArray[np.uint8]:
        # The whole text in one font keeps the shaping of joined scripts; failing that, each letter finds its own.
        fonts = [_font_for(text) or _font_for(letter) for letter in text]
        if not all(fonts):
            log.warning("No installed font can draw '%s'. Install one for its script, such as Noto Sans.", text)
        runs = [
            (font, "".join(c for _, c in run))
            for font, run in itertools.groupby(zip(fonts, text, strict=True), lambda p: p[0])
        ]
        pieces = [(font or _font_files()[0], run if font else ascii(run)[1:-1]) for font, run in runs]
        size, margin = height * 0.62, height / 4
        length = sum(ImageFont.truetype(font, size).getlength(run) for font, run in pieces)
        size = max(6, size * min(1, (self.width - 2 * margin) / max(length, 1)))
        image = Image.new("RGB", (self.width, height), colour)
        x = margin
        for file, run in pieces:
            font = ImageFont.truetype(file, size)
            ImageDraw.Draw(image).text((x, height / 2 + 0.36 * size), run, ink_on(colour), font, anchor="ls")
            x += font.getlength(run)
        return np.asarray(image)[:, : None if fills else round(x + margin)]


def _words(active: Sequence[Segment]) -> str:
    """Returns text such as "person 1: sit + eat; person 2: walk"."""
    labels: dict[str, dict[str, None]] = defaultdict(dict)
    for segment in active:
        labels[segment.subject][segment.label] = None
    parts = (": ".join(filter(None, (subject, " + ".join(own)))) for subject, own in labels.items())
    return " ".join("; ".join(parts).split())[:200]


@functools.cache
def _font_files() -> list[str]:
    """Matplotlib's own DejaVu Sans, which has Latin, Greek, Cyrillic, Arabic and Hebrew, then the system's fonts."""
    system = sorted(font_manager.findSystemFonts(), key=lambda file: ("Sans" not in file, "Regular" not in file, file))
    return [str(font_manager.findfont("DejaVu Sans")), *system]


@functools.lru_cache(1024)
def _font_for(text: str) -> str | None:
    for file in _font_files():
        try:
            font = FT2Font(file)
        except (OSError, RuntimeError):
            continue
        if font.scalable and all(font.get_char_index(ord(letter)) for letter in text):
            return file
    return None
