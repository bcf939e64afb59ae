import shutil

import numpy as np
import pytest

import actline
from actline.core.errors import ActlineError
from actline.core.files import write_bytes
from actline.core.poses import COCO
from actline.encoders.extraction import feature_file
from actline.encoders.recogniser import describe
from actline.encoders.registry import load_encoder
from actline.encoders.views import Views
from actline.formats.arrays import read_features
from actline.formats.poses import read_poses
from actline.formats.poses.people import alphapose_bytes
from actline.pose.skeleton import main_body
from actline.recognition.modalities.window import Window
from actline.synth.demo import draw_demo
from actline.video import VideoReader


def video_features(video, encoder, rate=None):
    return read_features(feature_file(video, Views([encoder], rate)))


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """A video of a figure whose pose the estimator can find, and its labels."""
    folder = tmp_path_factory.mktemp("drawn")
    draw_demo(folder, videos=1)
    return folder


def test_pose_features_come_from_the_pose_file_and_follow_it(clips, tmp_path):
    data, encoder = shutil.copytree(clips, tmp_path / "data"), load_encoder("pose")
    features = video_features(data / "ann_wave.mp4", encoder)
    speeds = features.values.reshape(24, 17, 6)[..., 4].mean(0)
    assert features.duration == 2 and [COCO[joint] for joint in np.flatnonzero(speeds)] == ["left_wrist"]
    poses = main_body(read_poses(data / "poses/ann_wave.json"))
    write_bytes(data / "poses/ann_wave.json", alphapose_bytes(poses[:20] * (0.5, 0.5, 1) + (9, 5, 0)))
    smaller = video_features(data / "ann_wave.mp4", encoder).values
    np.testing.assert_allclose(smaller[:12], features.values[:12], atol=0.03)
    assert not smaller[12:].any()


@pytest.mark.parametrize("name", ["pose", "recogniser"])
@pytest.mark.parametrize("count", [1, 5, 30])
def test_every_frame_gets_a_row_however_they_are_batched(model, drawn, name, count):
    encoder = load_encoder(name if name == "pose" else str(model))
    frames = [frame for frame, _ in zip(VideoReader(drawn / "video_01.mp4", rate=12), range(count), strict=False)]
    whole, single, rows = encoder.start(12), encoder.start(12), []
    for pushed, frame in enumerate(frames, 1):
        rows += single.push([frame])
        assert pushed - len(rows) <= encoder.lookahead
    rows += single.finish()
    assert len(rows) == count and np.stack(rows).any(1).all()
    np.testing.assert_array_equal(rows, [*whole.push(frames), *whole.finish()])


def test_features_say_which_action_but_not_how_surely(clips):
    waving = main_body(read_poses(clips / "poses/ann_wave.json"))[:16]
    logits = np.array([4, 0, -1, 1], np.float32)
    sure, unsure, still = (
        describe(scores, Window(joints, None, None), 12)
        for scores, joints in ((logits, waving), (logits / 10 + 3, waving), (logits, waving[[0] * 16]))
    )
    np.testing.assert_allclose(sure, unsure, atol=1e-5)
    assert sure[:4].argmax() == 0 and sure[4] > 0.3 and not still[4:8].any()


def test_a_segmenter_keeps_its_own_copy_of_the_recogniser(model, drawn, tmp_path):
    recogniser = shutil.copytree(model, tmp_path / "recogniser")
    with pytest.raises(ActlineError, match="--rate"):
        actline.train(drawn, tmp_path / "other", encoder=str(recogniser), rate=5, epochs=1)
    before = actline.train(drawn, tmp_path / "first", encoder=str(recogniser), epochs=2).predict(drawn / "video_01.mp4")
    shutil.rmtree(recogniser)
    moved = actline.load((tmp_path / "first").rename(tmp_path / "moved"))
    assert moved.predict(drawn / "video_01.mp4") == before


def test_a_video_that_trained_the_encoder_is_no_test_video(model, clips, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("video,start,end,label,person\nann_wave,0,2,wave,ann\ndi_stride,0,2,stride,di")
    videos = [clips / "ann_wave.mp4", clips / "di_stride.mp4"]
    actline.extract(videos, tmp_path / "features", encoder=str(model))
    for data, flags in ((clips, {"encoder": str(model)}), (tmp_path / "features", {})):
        with pytest.raises(actline.ActlineError, match="trained on the test videos ann_wave"):
            actline.crossval(data, labels=labels, split=1, epochs=1, **flags)
    assert len(actline.crossval(tmp_path / "features", labels=labels, split=2, epochs=1).folds) == 1
