"""A copy of a video with the current action and the timeline drawn under the picture."""

import bisect
import functools
import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.progress import with_progress
from actline.core.timeline import BACKGROUND, Segment, Timeline
from actline.report.colours import ink_on, label_colours, to_rgb
from actline.video import Frame, VideoReader, probe, write_video

log = logging.getLogger(__name__)


def write_overlay(video: PathLike, timeline: Timeline, out: PathLike) -> None:
    """Writes an upright H.264 copy without sound, in which every frame keeps its time.

    The drawing goes in a band below the picture, so that it hides nothing.
    """
    if Path(out).resolve() == Path(video).resolve():
        raise ActlineError(f"{out} is the video itself. Choose another name for the copy.")
    info = probe(video)
    band = _Band(timeline.in_seconds(info.fps), info.width, max(20, min(info.width, info.height) // 12), info.duration)

    def frames() -> Iterator[Frame]:
        for time_s, image in with_progress(VideoReader(video), f"Drawing on {Path(video).name}", info.frames):
            if image.shape[:2] != (info.height, info.width):  # a stream may change its size part-way
                image = np.asarray(Image.fromarray(image).resize((info.width, info.height)))
            yield Frame(time_s, np.concatenate([image, band.at(time_s, 1 / info.fps)]))

    write_video(out, frames(), info.fps)


class _Band:
    """The action's name above a bar for each track."""

    def __init__(self, timeline: Timeline, width: int, height: int, duration: float) -> None:
        self.width = width
        self.height = height
        self.scale = width / duration
        self.colours = label_colours(timeline.labels)
        self.caption = functools.lru_cache(32)(self._caption)
        tracks = timeline.tracks or [""]
        lane = max(4, height // 2 // max(1, len(timeline.tracks)))
        self.bar = np.full((lane * len(tracks), width, 3), to_rgb(self.colours[BACKGROUND]), np.uint8)
        self.edges = sorted({time for s in timeline for time in (s.start, s.end)})
        self.active: list[list[Segment]] = [[] for _ in range(len(self.edges) + 1)]
        for s in (s for s in timeline if s.label != BACKGROUND):
            top = lane * tracks.index(s.track)
            left = int(s.start * self.scale)
            self.bar[top : top + lane, left : max(left + 1, round(s.end * self.scale))] = to_rgb(self.colours[s.label])
            for i in range(bisect.bisect(self.edges, s.start), bisect.bisect(self.edges, s.end)):
                self.active[i].append(s)

    def at(self, time_s: float, step_s: float) -> NDArray[np.uint8]:
        """Returns the band for a frame, which takes the label of its centre."""
        labels = [s.label for s in self.active[bisect.bisect(self.edges, time_s + step_s / 2)]]
        image = np.concatenate([self.caption(*dict.fromkeys(labels or [BACKGROUND])), self.bar])
        x = int(time_s * self.scale)
        half = max(1, self.height // 20)
        image[self.height :, max(0, x - 2 * half) : x + 2 * half] = 255
        image[self.height :, max(0, x - half) : x + half] = 0
        return image

    def _caption(self, *labels: str) -> NDArray[np.uint8]:
        text = " ".join(" + ".join(labels).split())[:200]
        colour = self.colours[labels[0]]
        # The whole text in one font keeps the shaping of joined scripts; failing that, each letter finds its own.
        fonts = [_font_for(text) or _font_for(letter) for letter in text]
        if not all(fonts):
            log.warning("No installed font can draw '%s'. Install one for its script, such as Noto Sans.", text)
        runs = [
            (font, "".join(c for _, c in run))
            for font, run in itertools.groupby(zip(fonts, text, strict=True), lambda p: p[0])
        ]
        pieces = [(font or _font_files()[0], run if font else ascii(run)[1:-1]) for font, run in runs]
        size, margin = self.height * 0.62, self.height / 4
        length = sum(ImageFont.truetype(font, size).getlength(run) for font, run in pieces)
        size = max(6, size * min(1, (self.width - 2 * margin) / max(length, 1)))
        image = Image.new("RGB", (self.width, self.height), colour)
        x = margin
        for file, run in pieces:
            font = ImageFont.truetype(file, size)
            ImageDraw.Draw(image).text((x, self.height / 2 + 0.36 * size), run, ink_on(colour), font, anchor="ls")
            x += font.getlength(run)
        return np.asarray(image)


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
