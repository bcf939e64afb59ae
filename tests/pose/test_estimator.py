import functools
import hashlib
import http.server
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest

import actline
from actline.core.errors import ActlineError
from actline.formats.poses import read_poses
from actline.pose import body, downloads
from actline.pose.following import NEWEST_TRACKER, Follower, video_joints
from actline.pose.skeleton import main_body
from actline.pose.tracker import PoseTracker
from actline.video import Frame, VideoReader


def estimate(frames):
    follower = Follower(None, None, None, NEWEST_TRACKER)
    return np.stack([*(joints for frame in frames for joints in follower.push(frame)), *follower.finish()])


@pytest.mark.parametrize("clip", ["jack/daria_jack", "run/ido_run"])
def test_poses_agree_with_the_reference(run, shared, tmp_path, clip):
    assert run("clips", "poses", shared / f"weizmann/{clip}.avi", "--out", tmp_path)[0] == 0
    ours, theirs = (
        main_body(read_poses(folder / f"{clip.split('/')[1]}.json")) for folder in (tmp_path, shared / "weizmann/poses")
    )
    seen = np.flatnonzero(body.present(theirs))
    assert body.present(ours)[seen].mean() > 0.95
    errors = np.linalg.norm(ours[seen, :, :2] - theirs[seen, :, :2], axis=-1) / body.height(theirs[seen])[:, None]
    assert np.median(errors) < 0.03


def test_a_person_at_home_is_followed_through_a_fall(shared):
    poses = video_joints(shared / "home/Subject 2/Fall/13.mp4", 6)
    width, height = np.subtract(*body.bounds(poses[[12, -1]])[::-1]).T
    assert body.present(poses).mean() > 0.9 and height[0] > 2 * width[0] and width[1] > 2 * height[1]


def test_a_distant_person_is_found_from_the_first_frame(shared):
    frames = list(VideoReader(shared / "weizmann/wave2/eli_wave2.avi", rate=12))[:16]
    wide = (Frame(t, cv2.copyMakeBorder(image, 400, 176, 900, 200, cv2.BORDER_REPLICATE)) for t, image in frames)
    near, far = estimate(frames), estimate(wide)
    assert body.present(far).all()
    assert np.median(np.abs(far[..., :2] * 720 - (900, 400) - near[..., :2] * 144)) < 2


def test_an_empty_scene_has_nobody():
    frames = [Frame(i / 12, np.full((90, 120, 3), 5 * i, np.uint8)) for i in range(15)]
    assert body.present(estimate(frames)).tolist() == [False] * 15


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A local stand-in for the address of the model files, and the file that it serves."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(downloads, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(downloads.SHA256, "net.tflite", hashlib.sha256(b"weights").hexdigest())
        monkeypatch.setenv("ACTLINE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path / "net.tflite"
        server.shutdown()


def test_a_model_is_downloaded_once_and_checked(served):
    with pytest.raises(ActlineError, match=r"could not be downloaded.*ACTLINE_MODELS"):
        downloads.model_file("net.tflite")
    served.write_bytes(b"other")
    with pytest.raises(ActlineError, match="SHA-256"):
        downloads.model_file("net.tflite")
    served.write_bytes(b"weights")
    path = downloads.model_file("net.tflite")
    served.unlink()
    assert downloads.model_file("net.tflite") == path and path.read_bytes() == b"weights"


def test_the_models_folder_comes_first_and_is_checked_too(served, monkeypatch):
    monkeypatch.setenv("ACTLINE_MODELS", str(served.parent))
    served.write_bytes(b"weights")
    assert downloads.model_file("net.tflite") == served
    served.write_bytes(b"damaged!")
    with pytest.raises(ActlineError, match="damaged"):
        downloads.model_file("net.tflite")


def test_poses_are_estimated_once_for_all_that_need_them(tmp_path, monkeypatch):
    stored = Path(__file__).parents[1] / "released" / "version-1"
    monkeypatch.setenv("ACTLINE_CACHE", str(tmp_path))
    pushed, push = [], PoseTracker.push
    monkeypatch.setattr(PoseTracker, "push", lambda *given: pushed.append(1) or push(*given))
    for model in ("pose", "recogniser-encoder", "recogniser"):
        actline.load(stored / model).predict(stored / "videos" / "one.mp4")
    assert len(pushed) == 49
