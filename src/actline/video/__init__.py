"""Upright frames with true timestamps, and writing video."""

from actline.video.prefetch import prefetch
from actline.video.reader import Frame, VideoInfo, VideoReader, frame_edges, probe
from actline.video.writer import write_video

__all__ = ["Frame", "VideoInfo", "VideoReader", "frame_edges", "prefetch", "probe", "write_video"]
