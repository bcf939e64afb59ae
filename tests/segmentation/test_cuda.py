"""A GPU gives the CPU's answers."""

import numpy as np
import pytest
import torch

import actline
from actline.encoders.mobilenet import MobileNet
from actline.encoders.registry import load_encoder
from actline.video import VideoReader

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("settings", [{}, {"model": "dtgrm"}, {"causal": True}])
def test_a_segmenter_learns_on_a_gpu_and_predicts_the_same_without(make_data, tmp_path, settings):
    data = make_data(tmp_path / "data")
    trained = actline.train(data, tmp_path / "model", split=1, epochs=60, device="cuda", **settings)
    assert trained.scores.accuracy > 80
    on_gpu, on_cpu = (
        actline.load(tmp_path / "model", device=device).probabilities(data / "features" / "v0.npy")
        for device in ("cuda", "cpu")
    )
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-3)


def test_the_ready_model_believes_the_same():
    models = [actline.load("daily-living", device=device) for device in ("cuda", "cpu")]
    features = np.random.default_rng(0).normal(0, 0.3, (300, models[0].width)).astype(np.float32)
    np.testing.assert_allclose(*(model.probabilities(features) for model in models), atol=1e-3)


def test_pictures_get_the_same_features(video_data):
    weights = load_encoder("scene").folder / "model.safetensors"
    images = [frame.image for frame in VideoReader(video_data / "a.mp4", rate=2)]
    on_gpu, on_cpu = (MobileNet(weights, device).cells(images, (1, 1)) for device in ("cuda", "cpu"))
    assert np.linalg.norm(on_gpu - on_cpu) < 0.01 * np.linalg.norm(on_cpu)
