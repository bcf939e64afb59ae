import numpy as np
import pytest

from actline.core.colours import label_colours, to_rgb
from actline.core.timeline import Segment, Timeline
from actline.report.overlay import write_overlay
from actline.video import Frame, VideoReader, write_video


def test_frames_keep_their_times_and_show_their_action(tmp_path):
    times = [0, 0.1, 0.2, 0.9, 1.0]
    write_video(tmp_path / "in.mp4", [Frame(t, np.full((96, 160, 3), 90, np.uint8)) for t in times], 10)
    timeline = Timeline([Segment(0, 0.9, "ходьба"), Segment(0.9, 1.3, "sit")])
    write_overlay(tmp_path / "in.mp4", timeline, tmp_path / "out.mp4")
    frames, colours = list(VideoReader(tmp_path / "out.mp4")), label_colours(timeline.labels)
    assert [frame.time_s for frame in frames] == pytest.approx(times, abs=1e-3)
    for (_, image), label in zip(frames, ["ходьба"] * 3 + ["sit"] * 2, strict=True):
        assert image[:90].mean() == pytest.approx(90, abs=3)
        assert image[104, 140] == pytest.approx(to_rgb(colours[label]), abs=20)
        assert image[100:112, 5:20].mean(axis=2).std() > 15
