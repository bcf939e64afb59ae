"""What a video holds, found without decoding it."""

from array import array
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from actline.files import PathLike
from actline.timeline import Timeline
from actline.video.container import Clock, check_duration, missing_time, open_video, orientation, packets
from actline.video.reader import VideoReader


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
    """Reads a video's facts. It goes through the whole file, but decodes only the first frame."""
    edges, reader = frame_edges(path), VideoReader(path)
    with open_video(path) as (container, stream):
        first = next(reader.spans(container, stream))[2]
        height, width = reader.picture(first, stream).shape[:2]
        frames, duration = len(edges) - 1, float(edges[-1])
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
    """Returns the time at which each frame appears, and then the time at which the last one ends. Decodes nothing."""
    with open_video(path) as (container, stream):
        clock, tick = Clock(container, stream), float(stream.time_base or 0)
        starts, end = array("d"), 0.0
        for packet in packets(container, stream):
            if packet is not None and not packet.is_discard:
                starts.append(clock.time(None if packet.pts is None else packet.pts * tick))
                end = max(end, starts[-1] + (packet.duration * tick if packet.duration else clock.step))
    check_duration(path, end)
    return np.append(np.sort(starts), end)


def on_video_clock(labels: Timeline, path: PathLike) -> Timeline:
    """Takes frame numbers that came without a rate as the video's own frames, at their true times."""
    if labels.unit == "seconds":
        return labels
    edges = [0.0, *frame_edges(path)[1:].round(6).tolist()]
    frames = len(edges) - 1

    def seconds(frame: float) -> float:
        return edges[min(round(frame), frames)] + max(frame - frames, 0) * edges[-1] / max(frames, 1)

    segments = (replace(s, start=seconds(s.start), end=seconds(s.end)) for s in labels)
    return Timeline(segments, labels.video, labels.duration and seconds(labels.duration), "seconds", labels.groups)
