"""The frame that the browser shows at a time is the one that actline reads for that time."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from actline.review.media import playable
from actline.review.server import serving
from actline.video import VideoReader

STEADY = [40 * i for i in range(12)]
UNEVEN = [0, 20, 40, 300, 320, 330, 900, 940, 980, 1500, 1520, 1540]
KINDS = {
    "uneven.mp4": {"times": UNEVEN},
    "late.mp4": {"start": 8333, "sound": "aac"},
    "sound-first.mp4": {"times": [200 + time for time in STEADY], "sound": "aac"},
    "turned-late.mov": {"start": 700, "rotation": 90, "sound": "pcm_s16le"},
    "uneven.mkv": {"times": UNEVEN, "start": 500},
    "broadcast.ts": {"start": 1400, "sound": "aac"},
    "old.avi": {"codec": "mpeg4", "sound": "pcm_s16le"},
    "uneven-old.mov": {"times": UNEVEN, "codec": "mpeg4", "rotation": 270},
    "reordered.avi": {},
    "hevc.mp4": {"codec": "libx265"},
}
# The mean brightness of each quarter of the picture, once it is there.
SHOWN = """async () => {
  const video = document.querySelector("video"), pen = new OffscreenCanvas(8, 8).getContext("2d");
  do await new Promise((done) => setTimeout(done, 20)); while (video.seeking);
  pen.drawImage(video, 0, 0, 8, 8);
  const quarters = [[2, 2], [5, 2], [2, 5], [5, 5]].map(([x, y]) => pen.getImageData(x, y, 1, 1).data[1] > 128);
  return [document.querySelector("#time").textContent, quarters];
}"""


def film(path, times=STEADY, start=0, codec="libx264", rotation=0, sound=None):
    """Writes frames whose quarters spell their number in binary. Times are milliseconds."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, {"x265-params": "log-level=none"} if codec == "libx265" else {})
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.pix_fmt = 96, 64, "yuv420p"
        stream.codec_context.time_base = Fraction(1, 25 if path.suffix == ".avi" else 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        if sound:
            track = container.add_stream(sound, 48000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.int16), "s16", "mono")
            silence.sample_rate, silence.pts, silence.time_base = 48000, 48 * start, Fraction(1, 48000)
            container.mux([*track.encode(silence), *track.encode()])
        for number, time in enumerate(times, 1):
            bits = (number >> np.arange(4) & 1).reshape(2, 2)
            frame = av.VideoFrame.from_ndarray(np.kron(255 * bits, np.ones((32, 48))).astype(np.uint8), "gray")
            frame.pts, frame.time_base = start + time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", KINDS)
def test_stepping_shows_each_frame_upright_at_its_time(tmp_path, tabs, name):
    path = film(tmp_path / name, **KINDS[name])
    frames = list(VideoReader(path, grey=True))
    with serving(path, port=0) as address:
        tab = tabs(address)
        expect(tab.locator("#veil")).to_be_hidden(timeout=30_000)
        expect(tab.locator("#timeline")).to_be_visible()
        for number, (time_s, image) in enumerate(frames):
            height, width = image.shape
            quarters = [bool(image[y * height // 4, x * width // 4] > 128) for y in (1, 3) for x in (1, 3)]
            tab.evaluate("new Promise(requestAnimationFrame)")
            clock, shown = tab.evaluate(SHOWN)
            assert (float(clock[2:]), shown) == (pytest.approx(time_s if number else 0, abs=0.001), quarters)
            tab.keyboard.press("ArrowRight")
    assert len(frames) == 12


@pytest.mark.parametrize("name", ["late.mp4", "turned-late.mov", "old.avi"])
def test_a_copy_keeps_the_sound(tmp_path, name):
    with av.open(str(playable(film(tmp_path / name, **KINDS[name])))) as copy:
        assert sum(frame.samples / frame.sample_rate for frame in copy.decode(audio=0)) == pytest.approx(0.5, abs=0.08)


def test_a_plain_video_is_not_copied(tmp_path):
    assert playable(film(tmp_path / "plain.mp4")) == tmp_path / "plain.mp4"


# The picture, 32 by 24, once it is there.
PIXELS = (
    SHOWN.replace("8, 8", "32, 24").split("  const quarters")[0] + "return [...pen.getImageData(0, 0, 32, 24).data]}"
)


@pytest.mark.parametrize("name", ["h264.avi", "vfr.mp4", "gop.mp4", "lowlight.mp4", "midgop.ts"])
def test_the_burnt_in_number_is_that_of_the_frame_whose_time_is_shown(name, shared, tabs, tmp_path):
    path = shared.parent / "cases" / "videos" / name
    frames = list(VideoReader(path))
    with serving(path, out=tmp_path / "review", port=0) as address:
        tab = tabs(address)
        expect(tab.locator("#veil")).to_be_hidden(timeout=30_000)
        expect(tab.locator("#timeline")).to_be_visible()
        small = np.stack([cv2.resize(image, (32, 24), interpolation=cv2.INTER_AREA)[..., 1] for _, image in frames])
        for number in range(0, len(frames), step := max(1, len(frames) // 25) | 1):
            # The picture comes a moment after the seek has ended.
            looks = (np.reshape(tab.evaluate(PIXELS), (24, 32, 4))[..., 1] for _ in range(100))
            assert number in (np.square(small - shown).sum((1, 2)).argmin() for shown in looks)
            for _ in range(step):
                tab.keyboard.press("ArrowRight")
