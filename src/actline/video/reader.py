"""Decoding a video as a player shows it: upright, with square pixels, on a clock that starts at zero."""

import logging
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.grid import Floats, Pixels, to_frame
from actline.video.container import (
    PlayerClock,
    check_duration,
    missing_time,
    open_video,
    orientation,
    packets,
    public_name,
)
from actline.video.skipping import Skipping

log = logging.getLogger(__name__)

_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Form(NamedTuple):
    """How frames are wanted.

    Attributes:
        short_side: The most that their shorter side may be.
        every: For every how many rows.
        rough: Whether to take short cuts, for all forms: a large video is not deblocked, and a row may show the
            frame before.
    """

    short_side: int | None = None
    grey: bool = False
    every: int = 1
    rough: bool = False


class Frame(NamedTuple):
    """A picture, `(height, width, 3)` RGB or `(height, width)` grey, and when it appears."""

    time_s: float
    image: Pixels


class VideoReader:
    """Streams a video's frames, in constant memory.

    Args:
        source: A file; with `live`, also a stream's address or a camera's device.
        rate: Gives one frame for each row of this time grid, repeating or skipping as needed; each keeps its
            own time. By default, every frame.
        short_side: Shrinks frames so that their shorter side is at most this.
        grey: Gives grey frames, which is cheaper.
        live: Lets FFmpeg open the network. Otherwise only local files are read, whatever a playlist says.
        container_format: FFmpeg's name for the input, for cameras.

    Attributes:
        duration: Seconds read so far; after the last frame, the video's length.
        damage: After the last frame, what was lost from a damaged file, or "".
        has_end: Once it is open, whether the source is of a known size, as a file is and a camera is not.

    Example:
        for time_s, image in VideoReader("walk.mp4", rate=5, short_side=128): ...
    """

    def __init__(
        self,
        source: PathLike,
        *,
        rate: float | None = None,
        short_side: int | None = None,
        grey: bool = False,
        live: bool = False,
        container_format: str | None = None,
    ) -> None:
        self.source = source
        self.rate = rate
        self.short_side = short_side
        self.grey = grey
        self.live = live
        self.container_format = container_format
        self.duration = 0.0
        self.damage = ""
        self.has_end = False
        self._reformatters: dict[Form, VideoReformatter] = defaultdict(VideoReformatter)

    def __iter__(self) -> Iterator[Frame]:
        form = Form(self.short_side, self.grey)
        return (frames[form] for frames in self.in_forms([form]))

    def in_forms(self, forms: Collection[Form], edges: Floats | None = None) -> Iterator[dict[Form, Frame]]:
        """Decodes the video once, and gives each row's frame in those of several forms that are due.

        Args:
            forms: Sizes, colours and how often.
            edges: From `frame_edges`. With them, frames that no row shows and no other frame needs are not decoded.
        """
        with open_video(self.source, self.live, self.container_format) as (container, stream):
            stream.codec_context.thread_type = "SLICE" if self.live else "AUTO"
            self.has_end = (container.size or 0) > 0
            is_rough = any(form.rough for form in forms)
            if is_rough and all(_is_far_smaller(form, stream) for form in forms):
                stream.codec_context.options = {"skip_loop_filter": "all"}
            skipping = Skipping(container, stream, edges, self.rate, rough=is_rough)
            row = 0
            for start, end, frame in self.spans(container, stream, skipping):
                self.duration = end
                stop = row + 1 if self.rate is None else max(1, to_frame(end, self.rate))
                frames: dict[Form, Frame] = {}
                while row < stop:
                    due = [form for form in forms if row % form.every == 0]
                    frames |= {
                        form: Frame(start, self.picture(frame, stream, form)) for form in due if form not in frames
                    }
                    yield {form: frames[form] for form in due}
                    row += 1
        if self.damage:
            log.warning("%s: %s", public_name(self.source), self.damage)

    def spans(
        self, container: InputContainer, stream: VideoStream, skipping: Skipping | None = None
    ) -> Iterator[tuple[float, float, av.VideoFrame]]:
        """Yields each frame with the times between which it is on the screen."""
        clock = PlayerClock(container, stream)
        shown, since = None, 0.0
        for frame in self._decode(container, stream, skipping):
            time_s = clock.time(None if frame.pts is None else frame.time)
            if shown is not None:
                time_s = max(time_s, since + clock.step / 100)
                check_duration(self.source, 0 if self.live else time_s)
                yield since, time_s, shown
            shown, since = frame, time_s
        if shown is None:
            raise ActlineError(
                f"{public_name(self.source)}: no frame could be decoded. Check that it plays, or copy it again."
            )
        end = since + (float(shown.duration * shown.time_base) if shown.duration and shown.time_base else clock.step)
        if not self.live and (missing := missing_time(container, stream, end)):
            self.damage = f"cut short: {end:.2f} s of {end + missing:.2f} s could be decoded, and that part is used."
        yield since, end, shown

    def _decode(
        self, container: InputContainer, stream: VideoStream, skipping: Skipping | None
    ) -> Iterator[av.VideoFrame]:
        self.damage = ""
        # AVI has no display times, so its frames, which come out in display order, take its packets' times in turn.
        in_turn: deque[int | None] = deque()
        for packet in packets(container, stream, self.live):
            if packet is not None and container.format.name == "avi":
                in_turn.append(packet.pts)
            if packet is not None and skipping:
                stream.codec_context.skip_frame = "NONREF" if skipping.may_skip(packet) else "DEFAULT"
            try:
                for frame in stream.decode(packet):
                    frame.pts = in_turn.popleft() if in_turn else frame.pts
                    yield frame
            except av.FFmpegError:
                self.damage = "some frames are damaged; those that could be decoded are used."
            if packet is not None and packet.is_corrupt:
                self.damage = "damaged or cut short; the frames that could be decoded are used."

    def picture(self, frame: av.VideoFrame, stream: VideoStream, form: Form) -> Pixels:
        """Converts a decoded frame."""
        # A pixel shape within 2% of square is a scaler's rounding, not an anamorphic picture.
        aspect = float(stream.sample_aspect_ratio or 1)
        width = frame.width * (aspect if abs(aspect - 1) > 0.02 else 1)
        height = frame.height
        scale = min(1, (form.short_side or np.inf) / min(width, height))
        size = max(1, round(width * scale)), max(1, round(height * scale))
        pixels = "gray" if form.grey else "rgb24"
        image = self._reformatters[form].reformat(frame, *size, pixels, interpolation="AREA", threads=1).to_ndarray()
        turns, mirrored = orientation(frame)
        image = cv2.flip(image, 0) if mirrored else image
        return np.ascontiguousarray(cv2.rotate(image, _TURNS[turns]) if turns else image, dtype=np.uint8)


def _is_far_smaller(form: Form, stream: VideoStream) -> bool:
    """Says whether shrinking blurs a picture's blocks away."""
    return 3 * (form.short_side or np.inf) <= min(stream.codec_context.width, stream.codec_context.height)
