"""What earlier releases stored opens whole, and gives what it gave. They wrote `version-N`: never remake it."""

import json
import shutil
import urllib.request
from pathlib import Path

import numpy as np
import pytest

import actline
from actline.encoders.registry import load_encoder
from actline.review.server import serving

STORED = Path(__file__).with_name("version-1")
EXPECTED = json.loads((STORED / "expected.json").read_text())
VIDEO = STORED / "videos" / "one.mp4"


def spans(timeline):
    return [[segment.start, segment.end, segment.label] for segment in timeline]


@pytest.mark.parametrize("name", ["default", "dtgrm"])
def test_a_model_of_features(name):
    timeline = actline.load(STORED / name).predict(np.load(STORED / "features.npy"))
    assert spans(timeline) == json.loads((STORED / name / "expected.json").read_text())


def test_a_model_of_motion(video_data):
    timeline = actline.load(STORED / "video").predict(video_data / "a.mp4")
    assert list(timeline.to_frames(1)) == ["sideways", "background", "upright"]


@pytest.mark.parametrize("name", ["pose", "recogniser-encoder"])
def test_a_model_that_estimates_poses(name):
    segmenter = actline.load(STORED / name)
    # Estimated poses differ slightly between the versions of OpenCV, which can move a boundary by a row.
    for found, expected in zip(spans(segmenter.predict(VIDEO)), EXPECTED[name]["segments"], strict=True):
        assert found == pytest.approx(expected, abs=0.09)
    np.testing.assert_allclose(segmenter.probabilities(VIDEO)[::6], EXPECTED[name]["probabilities"], atol=2e-2)


def test_a_recogniser():
    prediction = actline.load(STORED / "recogniser").predict(VIDEO)
    assert [prediction.label, pytest.approx(prediction.confidence, abs=5e-3)] == EXPECTED["recogniser"]


def test_a_review(tmp_path):
    review, expected = shutil.copytree(STORED / "review", tmp_path / "review"), EXPECTED["review"]
    with serving(STORED / "videos", model=STORED / "pose", out=review, port=0) as address:
        status = json.load(urllib.request.urlopen(f"{address}api/status"))
        for video, segments in expected["segments"].items():
            shown = json.load(urllib.request.urlopen(f"{address}api/timeline?video={video}"))["segments"]
            assert [[s[key] for key in ("start", "end", "label", "track", "source")] for s in shown] == segments
    assert status["model"] == expected["model"]
    assert [label["name"] for label in status["labels"]] == expected["labels"]
    assert [video["reviewed"] for video in status["videos"]] == pytest.approx(expected["reviewed"], abs=1e-12)


def test_a_model_of_four_views_in_format_version_2(tmp_path):
    model = shutil.copytree(STORED.with_name("version-2") / "default", tmp_path / "model")
    shutil.copytree(load_encoder("scene").folder, model / "encoder" / "1")  # too large to keep here
    expected = json.loads((model / "expected.json").read_text())
    np.testing.assert_allclose(actline.load(model).probabilities(VIDEO)[::6], expected, atol=5e-3)
