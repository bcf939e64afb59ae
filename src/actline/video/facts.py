"""What a video holds, found without decoding it where its packets tell."""

import itertools
import math
from array import array
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from actline.core.files import PathLike
from actline.core.timeline import Timeline
from actline.video.container import PlayerClock, check_duration, missing_time, open_video, orientation, packets
from actline.video.reader import Form, VideoReader

_FRAMES_CHECKED = 6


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


def probe(path: PathLike) -> VideoInfo:
    """Reads a video's facts. It goes through the whole file, but as a rule decodes only the first frames."""
    edges = frame_edges(path)
    reader = VideoReader(path)
    with open_video(path) as (container, stream):
        first = next(reader.spans(container, stream))[2]
        height, width = reader.picture(first, stream, Form()).shape[:2]
        frames = len(edges) - 1
        duration = float(edges[-1])
        return VideoInfo(
            frames=frames,
            width=width,
            height=height,
            duration=duration,
            fps=frames / max(duration - float(edges[0]), 1e-6),
            rotation=-90 * orientation(first)[0] % 360,
            first_timestamp=first.time or 0.0,
            codec=stream.codec_context.codec.canonical_name,
            missing=missing_time(container, stream, duration),
        )


def frame_edges(path: PathLike) -> NDArray[np.float64]:
    """Returns the time at which each frame appears, and then the time at which the last one ends.

    The times are those of the packets, if the first frames bear out that each packet is one frame. Packets before the
    first frame, which a recording that starts between keyframes has, are none. Any other video is decoded whole.
    """
    with open_video(path) as (container, stream):
        spans = itertools.islice(VideoReader(path).spans(container, stream), _FRAMES_CHECKED)
        decoded = [start for start, _, _ in spans]
    edges, damaged = _packet_edges(path)
    edges = edges[np.searchsorted(edges, decoded[0] - 1e-6) :]
    starts = edges[:-1][:_FRAMES_CHECKED]
    if not damaged and len(starts) == len(decoded) and np.allclose(starts, decoded, rtol=0, atol=1e-3):
        return edges
    with open_video(path) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        times = np.array([(start, end) for start, end, _ in VideoReader(path).spans(container, stream)])
    return np.append(times[:, 0], times[-1, 1])


def _packet_edges(path: PathLike) -> tuple[NDArray[np.float64], bool]:
    """Returns the packets' times and their end, and whether any but the last is marked as damaged."""
    with open_video(path) as (container, stream):
        clock = PlayerClock(container, stream)
        tick = float(stream.time_base or 0)
        starts = array("d")
        end = 0.0
        first_damaged = math.inf
        for packet in packets(container, stream):
            if packet is not None and not packet.is_discard:
                starts.append(clock.time(None if packet.pts is None else packet.pts * tick))
                end = max(end, starts[-1] + (packet.duration * tick if packet.duration else clock.step))
                if packet.is_corrupt:
                    first_damaged = min(first_damaged, len(starts))
    check_duration(path, end)
    return np.append(np.sort(starts), end), first_damaged < len(starts)


def on_video_clock(labels: Timeline, path: PathLike) -> Timeline:
    """Takes frame numbers that came without a rate as the video's own frames, at their true times."""
    if labels.unit == "seconds":
        return labels
    edges = frame_edges(path).round(6).tolist()
    edges[0] = 0.0  # the first frame is on the screen from the start
    frames = len(edges) - 1

    def seconds(frame: float) -> float:
        return edges[min(round(frame), frames)] + max(frame - frames, 0) * edges[-1] / max(frames, 1)

    segments = (replace(s, start=seconds(s.start), end=seconds(s.end)) for s in labels)
    return Timeline(segments, labels.video, labels.duration and seconds(labels.duration), "seconds", labels.groups)
