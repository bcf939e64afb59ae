"""Upright frames with true timestamps, and writing video."""

from actline.video.facts import VideoInfo, frame_edges, on_video_clock, probe
from actline.video.prefetch import prefetch
from actline.video.reader import Form, Frame, VideoReader
from actline.video.writer import write_video

__all__ = [
    "Form",
    "Frame",
    "VideoInfo",
    "VideoReader",
    "frame_edges",
    "on_video_clock",
    "prefetch",
    "probe",
    "write_video",
]
