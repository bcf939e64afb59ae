from fractions import Fraction

import av
import numpy as np
import pytest

from actline.video import Form, VideoReader, frame_edges


def write_with_b_frames(path, fps, frames, first):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", fps, options={"x264-params": "bframes=3:b-adapt=0:scenecut=0"})
        stream.codec_context.width = stream.codec_context.height = 32
        for number in range(frames):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 2 * number, np.uint8))
            frame.pts = first + number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize(("fps", "rate"), [(30, 15), (Fraction(30000, 1001), 15), (25, 7.5), (60, 1)])
@pytest.mark.parametrize(("frames", "first"), [(100, 0), (101, 40), (102, 0)])
def test_leaving_out_unused_frames_changes_no_row(tmp_path, suffix, fps, rate, frames, first):
    video = write_with_b_frames(tmp_path / f"v{suffix}", fps, frames, first)

    def read(edges):
        reader = VideoReader(video, rate=rate)
        rows = [(row[Form()].time_s, row[Form()].image.tobytes()) for row in reader.in_forms([Form()], edges)]
        return rows, reader.duration, reader.damage

    assert read(frame_edges(video)) == read(None)


@pytest.mark.parametrize(("fps", "skips"), [(30, True), (60, True), (25, False)])
def test_a_rough_row_shows_its_frame_or_the_one_before(tmp_path, fps, skips):
    video = write_with_b_frames(tmp_path / "v.mp4", fps, 100, 0)

    def numbers(form):
        rows = VideoReader(video, rate=15).in_forms([form], frame_edges(video))
        return np.array([round(row[form].time_s * fps) for row in rows])

    early = numbers(Form()) - numbers(Form(rough=True))
    assert set(early) <= {0, 1} and (skips or not early.any())
    assert early.any() or fps != 30
