"""Upright frames with true timestamps, and writing video."""

from actline.video.prefetch import prefetch
from actline.video.reader import Frame, VideoInfo, VideoReader, probe
from actline.video.writer import write_video

__all__ = ["Frame", "VideoInfo", "VideoReader", "prefetch", "probe", "write_video"]
