import cv2
import numpy as np
import pytest

from actline.core.errors import ActlineError
from actline.core.files import write_bytes
from actline.formats.poses.people import alphapose_bytes
from actline.pose import body
from actline.recognition.modalities.draw import draw_heatmaps, draw_limbs
from actline.recognition.modalities.footage import prepare
from actline.recognition.modalities.framing import Framing
from actline.recognition.modalities.window import Window, follow, render
from actline.video import probe, write_video

MIRROR = np.array([[-1, 0, 0], [0, 1, 0]], np.float32)


def figure(x, y=0.5, height=0.5):
    joints = body.nobody()
    for pair, down in ((body.SHOULDERS, -0.29), (body.HIPS, 0), (body.KNEES, 0.24), (body.ANKLES, 0.48)):
        joints[pair] = [(x + side * 0.07 * height, y + down * height, 1) for side in (1, -1)]
    return joints


def window_of(figures):
    return Window(np.stack(figures), np.ones((len(figures), 3), np.float32), [{}] * len(figures))


def test_a_heatmap_is_the_highest_gaussian_scaled_to_the_full_range():
    joints = np.zeros((2, 17, 3), np.float32)
    joints[0, :2] = (10.5, 5.5, 0.8), (25.5, 20.5, 0.4)
    first, empty = draw_heatmaps(joints, 32, 2)
    assert [first[5, 10], first[5, 12], first[5, 17], first[20, 25]] == [255, round(255 * np.exp(-0.5)), 0, 128]
    assert not empty.any()


def test_a_limb_is_as_bright_as_its_weaker_end_and_the_hips_are_not_joined():
    joints = np.zeros((1, 17, 3), np.float32)
    joints[0, [5, 6, 11, 12]] = (24, 4.5, 1), (8, 4.5, 0.4), (28, 28.5, 1), (4, 28.5, 1)
    (picture,) = draw_limbs(joints, 32)
    assert (picture[4, 21], picture[5:27].max(), picture[28, 16], picture[0, 0]) == (102, 178, 0, 0)


def test_bending_does_not_change_a_bodys_height():
    bent = figure(0.5)
    bent[body.SHOULDERS, :2] = bent[body.HIPS, :2] + (0.29 * 0.5, 0)
    assert body.height(np.stack([figure(0.5), bent])) == pytest.approx(0.5)


def test_the_camera_ignores_place_and_size_but_shows_travel():
    near, far = (
        window_of([figure(x + 0.04 * h * t, y, h) for t in range(16)]) for x, y, h in ((0.3, 0.5, 0.8), (1, 0.2, 0.1))
    )
    view = Framing(modalities=("heatmap",))
    pictures = render(near, view)[..., 0]
    assert np.abs(pictures.astype(int) - render(far, view)[..., 0]).max() <= 2
    first, last = (np.average(np.arange(48), weights=pictures[t].sum(0)) for t in (0, -1))
    assert 10 < last - first < 24


def test_the_camera_starts_afresh_at_a_cut():
    cameras = follow(window_of([figure(0.2)] * 8 + [figure(1.1, height=0.25)] * 8))
    assert cameras[[0, 7, 8, 15]][:, [0, 2]] == pytest.approx(np.array([[0.2, 0.725]] * 2 + [[1.1, 0.3625]] * 2))


@pytest.fixture
def sliding(tmp_path):
    """A red, textured patch that moves right over a still, green background, and its poses."""
    rng = np.random.default_rng(0)
    texture = cv2.GaussianBlur(rng.uniform(0, 255, (96, 160)), (0, 0), 2) * 5 - 500
    frames, poses = [], []
    for t in range(24):
        frame = np.zeros((96, 160, 3), np.uint8)
        frame[..., 1] = texture.clip(0, 255)
        frame[30:76, 48 + t : 72 + t] = texture[:46, :24, None].clip(0, 255) * (1, 0, 0)
        frames.append(frame)
        poses.append(figure(60 + t, 48, 48))
    write_video(tmp_path / "a.mp4", frames, 24, crf=5)
    write_bytes(tmp_path / "a.json", alphapose_bytes(np.stack(poses)))
    return tmp_path / "a.mp4", tmp_path / "a.json"


@pytest.mark.parametrize("crop", ["person", "frame"])
def test_flow_and_rgb_line_up_with_the_pose_and_mirror_with_it(sliding, crop):
    view = Framing(modalities=("all",), crop=crop)
    footage = prepare(sliding[0], view, sliding[1])
    assert (footage.length, footage.with_person) == (12, 12)
    window = footage.window(range(-2, 14))
    for clip, colour in ((render(window, view), [1, 0, 0]), (render(window, view, MIRROR), [0, 1, 1])):
        for frame in (4, 13):  # the last frame keeps the flow before it
            on_body = clip[frame][clip[frame, ..., 1] > 100].mean(0)
            assert (on_body[2:5] > 60).tolist() == colour
            assert on_body[5] > 2 * on_body[6]
        assert not clip[[0, 1, 14, 15]].any()


def test_modalities_are_cached_by_content(sliding):
    video, poses = sliding
    first = prepare(video, Framing(), poses)
    assert prepare(video.rename(video.with_name("b.mp4")), Framing(), poses) == first
    write_bytes(poses, alphapose_bytes(np.stack([figure(50, 48, 48)] * 24)))
    assert prepare(video.with_name("b.mp4"), Framing(), poses).digest != first.digest


@pytest.mark.parametrize(
    ("poses", "message"),
    [
        ([figure(60, 48, 48)] * 50, "poses for 50 frames"),
        ([figure(60, 48, 48)] * 6, "poses for 6 frames"),
        ([figure(600, 480, 480)] * 24, "pixels"),
        ([figure(0.5)] * 24, "pixels"),
    ],
)
def test_poses_of_another_video_are_refused(sliding, poses, message):
    write_bytes(sliding[1], alphapose_bytes(np.stack(poses)))
    with pytest.raises(ActlineError, match=message):
        prepare(sliding[0], Framing(), sliding[1])


def test_the_preview_has_a_panel_for_each_modality(run, sliding, tmp_path):
    (tmp_path / "poses").mkdir()
    sliding[1].rename(tmp_path / "poses/a.json")
    assert run("clips", "preview", sliding[0], "--out", tmp_path / "out")[0] == 0
    info = probe(tmp_path / "out/a.modalities.mp4")
    assert (info.frames, info.width) == (12, 4 * 244)
