"""Decoding a video as a player shows it: upright, with square pixels, on a clock that starts at zero."""

import itertools
import logging
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray

from actline.errors import ActlineError
from actline.files import PathLike
from actline.timeline import to_frame

log = logging.getLogger(__name__)

MAX_PIXELS = 16384 * 8192
MAX_DURATION_S = 7 * 24 * 3600
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Frame(NamedTuple):
    """A picture, `(height, width, 3)` RGB or `(height, width)` grey, and when it appears."""

    time_s: float
    image: NDArray[np.uint8]


@dataclass(frozen=True)
class VideoInfo:
    """A video's facts, from its packets and not its header. Sizes are upright.

    Attributes:
        duration: Seconds until the last frame ends.
        fps: The mean frame rate.
        rotation: Degrees clockwise by which stored frames are turned for display.
        first_timestamp: The file's own time of its first frame, in seconds.
        missing: Seconds that the header promises beyond `duration`, in a file that was cut short.
    """

    frames: int
    width: int
    height: int
    duration: float
    fps: float
    rotation: int
    first_timestamp: float
    codec: str
    missing: float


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
        self.source, self.rate, self.short_side, self.grey = source, rate, short_side, grey
        self.live, self.container_format = live, container_format
        self.duration, self.damage = 0.0, ""
        self._reformatter = VideoReformatter()

    def __iter__(self) -> Iterator[Frame]:
        with _open(self.source, self.live, self.container_format) as (container, stream):
            stream.thread_type = "SLICE" if self.live else "AUTO"
            row = 0
            for start, end, frame in self._spans(container, stream):
                self.duration = end
                if self.rate is None:
                    yield Frame(start, self._picture(frame, stream))
                elif (stop := max(1, to_frame(end, self.rate))) > row:
                    yield from itertools.repeat(Frame(start, self._picture(frame, stream)), stop - row)
                    row = stop
        if self.damage:
            log.warning("%s: %s", self.source, self.damage)

    def _spans(self, container: InputContainer, stream: VideoStream) -> Iterator[tuple[float, float, av.VideoFrame]]:
        """Yields each frame with the times between which it is on the screen."""
        clock = _Clock(container, stream)
        shown, since = None, 0.0
        for frame in self._decode(container, stream):
            time_s = clock.time(None if frame.pts is None else frame.time)
            if shown is not None:
                time_s = max(time_s, since + clock.step / 100)
                _check_duration(self.source, 0 if self.live else time_s)
                yield since, time_s, shown
            shown, since = frame, time_s
        if shown is None:
            raise ActlineError(f"{self.source}: no frame could be decoded. Check that it plays, or copy it again.")
        end = since + (float(shown.duration * shown.time_base) if shown.duration and shown.time_base else clock.step)
        if not self.live and (missing := _missing(container, stream, end)):
            self.damage = f"cut short: {end:.2f} s of {end + missing:.2f} s could be decoded, and that part is used."
        yield since, end, shown

    def _decode(self, container: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame]:
        self.damage = ""
        # AVI has no display times, so its frames, which come out in display order, take its packets' times in turn.
        in_turn: deque[int | None] = deque()
        for packet in _packets(container, stream):
            if packet is not None and container.format.name == "avi":
                in_turn.append(packet.pts)
            try:
                for frame in stream.decode(packet):
                    frame.pts = in_turn.popleft() if in_turn else frame.pts
                    yield frame
            except av.FFmpegError:
                self.damage = "some frames are damaged; those that could be decoded are used."
            if packet is not None and packet.is_corrupt:
                self.damage = "damaged or cut short; the frames that could be decoded are used."

    def _picture(self, frame: av.VideoFrame, stream: VideoStream) -> NDArray[np.uint8]:
        # A pixel shape within 2% of square is a scaler's rounding, not an anamorphic picture.
        aspect = float(stream.sample_aspect_ratio or 1)
        width, height = frame.width * (aspect if abs(aspect - 1) > 0.02 else 1), frame.height
        scale = min(1, (self.short_side or np.inf) / min(width, height))
        size = max(1, round(width * scale)), max(1, round(height * scale))
        pixels = "gray" if self.grey else "rgb24"
        image = self._reformatter.reformat(frame, *size, pixels, interpolation="AREA", threads=1).to_ndarray()
        turns, mirrored = _orientation(frame)
        image = cv2.flip(image, 0) if mirrored else image
        return np.ascontiguousarray(cv2.rotate(image, _TURNS[turns]) if turns else image, dtype=np.uint8)


def probe(path: PathLike) -> VideoInfo:
    """Reads a video's facts. It goes through the whole file, but decodes only the first frame."""
    edges, reader = frame_edges(path), VideoReader(path)
    with _open(path) as (container, stream):
        first = next(reader._spans(container, stream))[2]
        height, width = reader._picture(first, stream).shape[:2]
        frames, duration = len(edges) - 1, float(edges[-1])
        return VideoInfo(
            frames=frames,
            width=width,
            height=height,
            duration=duration,
            fps=frames / max(duration - float(edges[0]), 1e-6),
            rotation=-90 * _orientation(first)[0] % 360,
            first_timestamp=0.0 if first.pts is None else first.time,
            codec=stream.codec_context.codec.canonical_name,
            missing=_missing(container, stream, duration),
        )


def frame_edges(path: PathLike) -> NDArray[np.float64]:
    """Returns the time at which each frame appears, and then the time at which the last one ends. Decodes nothing."""
    with _open(path) as (container, stream):
        clock, tick = _Clock(container, stream), float(stream.time_base or 0)
        starts, end = array("d"), 0.0
        for packet in _packets(container, stream):
            if packet is not None and not packet.is_discard:
                starts.append(clock.time(None if packet.pts is None else packet.pts * tick))
                end = max(end, starts[-1] + (packet.duration * tick if packet.duration else clock.step))
    _check_duration(path, end)
    return np.append(np.sort(starts), end)


class _Clock:
    """Turns a file's timestamps into a player's time, which is zero at the start of the earliest stream."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self.origin, self.step = _origin(container), _nominal_step(stream)
        self._latest = -self.step

    def time(self, stamp: float | None) -> float:
        following = self._latest + self.step
        time_s = following if stamp is None else max(stamp - self.origin, 0.0)
        # In joined recordings the stamps start again, and players play on. Reordered frames step back much less.
        if time_s < self._latest - max(1, 20 * self.step) and stamp is not None:
            self.origin, time_s = stamp - following, following
        self._latest = max(self._latest, time_s)
        return time_s


@contextmanager
def _open(
    source: PathLike, live: bool = False, container_format: str | None = None
) -> Iterator[tuple[InputContainer, VideoStream]]:
    if not live and not Path(source).is_file():
        raise ActlineError(f"{source} does not exist, or is not a file.")
    address, options = (str(source), {}) if live else (f"file:{source}", {"protocol_whitelist": "file"})
    try:
        container = av.open(address, "r", container_format, options=options, metadata_errors="replace")
    except (av.FFmpegError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise ActlineError(f"{source} cannot be read as a video ({reason}). Check that it plays.") from error
    with container:
        # The first video stream is the one that players open; cover art is a video stream too.
        stream = next((s for s in container.streams.video if not s.disposition & Disposition.attached_pic), None)
        if stream is None or stream.codec_context is None:
            raise ActlineError(f"{source} holds no video that can be decoded.")
        if stream.width * stream.height > MAX_PIXELS:
            raise ActlineError(f"{source} is {stream.width}×{stream.height}; the limit is 16384×8192. Scale it down.")
        yield container, stream


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet | None]:
    """Yields the packets up to the end or the break in the file, then None, which drains a decoder."""
    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            if container.format.name == "avi":
                packet.pts = packet.dts
            if packet.size:
                yield packet
    yield None


def _origin(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base


def _nominal_step(stream: VideoStream) -> float:
    return 1 / float(stream.guessed_rate or stream.average_rate or 25)


def _missing(container: InputContainer, stream: VideoStream, duration: float) -> float:
    missing = _promised_duration(container, stream) - duration
    return missing if missing > max(1.5 * _nominal_step(stream), 0.02) else 0.0


def _promised_duration(container: InputContainer, stream: VideoStream) -> float:
    if container.format.name == "avi":  # FFmpeg shrinks a cut file's duration to fit; the count stays
        return float(stream.frames * (stream.time_base or 0))
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tag := stream.metadata.get("DURATION"):  # Matroska keeps a stream's end in a tag
        clock = sum(float(part) * 60**power for power, part in enumerate(reversed(tag.split(":"))))
        return clock - _origin(container)
    return (container.duration or 0) / av.time_base - _origin(container) if len(container.streams) == 1 else 0


def _orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    """Returns the quarter turns anticlockwise that show a frame, and whether to flip it top to bottom first."""
    data = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return 0, False
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(data), np.int32).reshape(3, 3).tolist()
    return round(frame.rotation / 90) % 4, a * d < b * c


def _check_duration(source: PathLike, time_s: float) -> None:
    if time_s > MAX_DURATION_S:
        raise ActlineError(f"{source} has timestamps past the limit of seven days. Cut it, or encode it again.")
