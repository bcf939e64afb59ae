"""A video file as FFmpeg opens it: its packets, its clock, and what its header says."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from actline.core.errors import ActlineError
from actline.core.files import PathLike

MAX_PIXELS = 16384 * 8192
MAX_DURATION_S = 7 * 24 * 3600
STALLED_S = 5
"""A live source that sends nothing for this long has broken off."""

_OPENING_S = 15
# AVFoundation asks for 29.97 frames a second unless told otherwise, and Mac cameras refuse that.
_CAMERA_OPTIONS = {"avfoundation": {"framerate": "30"}}


class BrokenOff(ActlineError):
    """A live source stalled, or its connection failed. The message is only the reason."""


class PlayerClock:
    """Turns a file's timestamps into a player's time, which is zero at the start of the earliest stream."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self.origin = origin(container)
        self.step = _nominal_step(stream)
        self._latest = -self.step

    def time(self, stamp: float | None) -> float:
        following = self._latest + self.step
        time_s = following if stamp is None else max(stamp - self.origin, 0.0)
        # In joined recordings the stamps start again, and players play on. Reordered frames step back much less.
        if time_s < self._latest - max(1, 20 * self.step) and stamp is not None:
            self.origin = stamp - following
            time_s = following
        self._latest = max(self._latest, time_s)
        return time_s


@contextmanager
def open_video(
    source: PathLike, live: bool = False, container_format: str | None = None
) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Opens a file and its video stream. Only with `live` may FFmpeg reach a device or the network."""
    if not live and not Path(source).is_file():
        raise ActlineError(f"{source} does not exist, or is not a file.")
    try:
        if live:
            options = _CAMERA_OPTIONS.get(container_format or "")
            container = av.open(str(source), "r", container_format, options, timeout=(_OPENING_S, STALLED_S))
        else:
            container = av.open(f"file:{source}", "r", container_format, {"protocol_whitelist": "file"})
    except (av.FFmpegError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise ActlineError(
            f"{public_name(source)} cannot be read as a video ({reason}). Check that it plays."
        ) from None
    source = public_name(source)
    with container:
        # The first video stream is the one that players open; cover art is a video stream too.
        stream = next((s for s in container.streams.video if not s.disposition & Disposition.attached_pic), None)
        if stream is None or stream.codec_context is None:
            raise ActlineError(f"{source} holds no video that can be decoded.")
        width, height = stream.codec_context.width, stream.codec_context.height
        if width * height > MAX_PIXELS:
            raise ActlineError(f"{source} is {width}×{height}; the limit is 16384×8192. Scale it down.")
        yield container, stream


def packets(container: InputContainer, stream: VideoStream, live: bool = False) -> Iterator[av.Packet | None]:
    """Yields the packets up to the end or the break in the file, then None, which drains a decoder.

    Raises:
        BrokenOff: After that None, if a live source did not come to an orderly end.
    """
    fault = ""
    heard = time.monotonic()
    while True:
        try:
            for packet in container.demux(stream):
                heard = time.monotonic()
                if container.format.name == "avi":
                    packet.pts = packet.dts
                if packet.size:
                    yield packet
        except av.FFmpegError as error:
            if isinstance(error, BlockingIOError) and time.monotonic() - heard < STALLED_S:
                time.sleep(0.005)  # a Mac's camera has no frame yet
                continue
            fault = str(error.strerror)
        break
    yield None
    if live and fault:
        raise BrokenOff(fault)


def public_name(source: PathLike) -> str:
    """Names a file or an address for messages, without the user and the password that an address may hold."""
    return re.sub(r"(?<=://)[^/]*@", "", str(source))


def origin(container: InputContainer) -> float:
    """Returns the file's time at which a player's clock reads zero."""
    return (container.start_time or 0) / av.time_base


def _nominal_step(stream: VideoStream) -> float:
    return 1 / float(stream.guessed_rate or stream.average_rate or 25)


def missing_time(container: InputContainer, stream: VideoStream, duration: float) -> float:
    """Returns the seconds that the header promises beyond `duration`, if they are more than a frame."""
    missing = _promised_duration(container, stream) - duration
    return missing if missing > max(1.5 * _nominal_step(stream), 0.02) else 0.0


def _promised_duration(container: InputContainer, stream: VideoStream) -> float:
    if container.format.name == "avi":  # FFmpeg shrinks a cut file's duration to fit; the count stays
        return float(stream.frames * (stream.time_base or 0))
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tag := stream.metadata.get("DURATION"):  # Matroska keeps a stream's end in a tag
        clock = sum(float(part) * 60**power for power, part in enumerate(reversed(tag.split(":"))))
        return clock - origin(container)
    return (container.duration or 0) / av.time_base - origin(container) if len(container.streams) == 1 else 0


def check_duration(source: PathLike, time_s: float) -> None:
    if time_s > MAX_DURATION_S:
        raise ActlineError(f"{source} has timestamps past the limit of seven days. Cut it, or encode it again.")


def orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    """Returns the quarter turns anticlockwise that show a frame, and whether to flip it top to bottom first."""
    data = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return 0, False
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(data), np.int32).reshape(3, 3).tolist()
    return round(frame.rotation / 90) % 4, a * d < b * c
