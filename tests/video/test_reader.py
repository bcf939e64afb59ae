import csv
from pathlib import Path

import av
import numpy as np
import pytest

from actline import ActlineError, Segment, Timeline
from actline.video import Frame, VideoReader, frame_edges, on_video_clock, prefetch, probe, write_video


def flat(level):
    return np.full((32, 48, 3), level, np.uint8)


def encode(path, images, codec="libx264"):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, {"bf": "2"}, width=48, height=32)
        for image in [*images, None]:
            container.mux(stream.encode(None if image is None else av.VideoFrame.from_ndarray(image)))


def levels(reader):
    return [round(frame.image.mean() / 40) for frame in reader]


def test_real_oddities(shared):
    with (shared / "videos" / "expected.csv").open() as file:
        for row in csv.DictReader(file):
            path = shared / "videos" / row["video"]
            video, frames = probe(path), list(VideoReader(path, short_side=32))
            found = video.frames, video.width, video.height, video.rotation, round(video.first_timestamp, 3)
            assert found == tuple(float(value) for value in list(row.values())[1:]), path
            assert [frame.time_s for frame in frames] == pytest.approx(frame_edges(path)[:-1])
            assert frames[0].time_s == 0 and video.missing == 0


@pytest.mark.parametrize(("degrees", "mirrored"), [(0, True), (90, False), (90, True), (180, False), (270, False)])
def test_frames_are_upright(degrees, mirrored, tmp_path):
    image = flat(0)
    image[:8, :16] = 255
    with av.open(tmp_path / "turned.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, width=48, height=32)
        stream.set_display_rotation(degrees, hflip=mirrored)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(image)) + stream.encode())
    (frame,) = VideoReader(tmp_path / "turned.mp4")
    expected = np.rot90(image, degrees // 90)
    assert ((frame.image > 127) == ((expected[:, ::-1] if mirrored else expected) > 127)).all()


def test_a_variable_rate_is_sampled_by_what_is_on_the_screen(tmp_path):
    times = [0, 0.1, 0.2, 1.0, 1.1]
    write_video(tmp_path / "v.mp4", [Frame(time, flat(40 * i)) for i, time in enumerate(times)], 10)
    assert [frame.time_s for frame in VideoReader(tmp_path / "v.mp4")] == pytest.approx(times)
    assert levels(VideoReader(tmp_path / "v.mp4", rate=10)) == [0, 1, *[2] * 8, 3, 4]


@pytest.mark.parametrize("name", ["v.avi", "v.mp4", "v.mkv", "v.ts"])
@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_reordered_frames_keep_their_times(name, codec, tmp_path):
    encode(tmp_path / name, [flat(100 + i) for i in range(20)], codec)
    assert [frame.time_s for frame in VideoReader(tmp_path / name)] == pytest.approx(np.arange(20) / 25)
    assert probe(tmp_path / name).duration == pytest.approx(0.8)


def test_joined_recordings_play_on(tmp_path):
    write_video(tmp_path / "part.ts", [flat(40)] * 50, 25)
    (tmp_path / "joined.ts").write_bytes((tmp_path / "part.ts").read_bytes() * 2)
    assert probe(tmp_path / "joined.ts").duration == pytest.approx(4)
    assert len(list(VideoReader(tmp_path / "joined.ts", rate=10))) == 40


@pytest.mark.parametrize("suffix", [".mkv", ".avi"])
def test_a_video_cut_short_is_used_and_the_loss_reported(suffix, tmp_path, caplog):
    path, noise = tmp_path / f"cut{suffix}", np.random.default_rng(0).integers(0, 255, (200, 32, 48, 3), np.uint8)
    encode(path, noise)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    assert 150 < len(list(VideoReader(path))) < 200
    assert "cut short" in caplog.text


@pytest.mark.parametrize("content", [b"", b"not a video"])
def test_a_file_that_is_no_video_is_named(content, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(ActlineError, match=r"bad\.mp4"):
        probe(tmp_path / "bad.mp4")


def test_prefetch_keeps_order_and_passes_errors_on():
    def items():
        yield from range(20)
        raise ActlineError("broken")

    seen = []
    with pytest.raises(ActlineError, match="broken"):
        seen.extend(prefetch(items(), 3))
    assert seen == list(range(20))


def test_tags_that_are_not_utf8_do_not_stop_a_video():
    path = Path(__file__).with_name("latin.avi")
    assert len(list(VideoReader(path))) == probe(path).frames > 0


def test_frame_numbers_count_decoded_frames():
    path = Path(__file__).with_name("midgop.ts")  # it starts 30 packets before its first keyframe
    assert frame_edges(path)[:-1] == pytest.approx([frame.time_s for frame in VideoReader(path)])
    (segment,) = on_video_clock(Timeline([Segment(10, 20, "x")], unit="frames"), path)
    assert (segment.start, segment.end) == pytest.approx((1.8, 2.2), abs=0.005)
