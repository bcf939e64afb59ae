from contextlib import contextmanager

import torch

from actline.recognition.settings import ClipSettings
from actline.recognition.stages import WarmUpStage
from actline.segmentation import layers
from actline.training.device import Runtime


def test_the_chosen_gpu_is_the_one_that_is_seeded(monkeypatch):
    current, seeded = ["cuda:0"], []

    @contextmanager
    def switch(device):
        current.append(str(device))
        yield
        current.pop()

    monkeypatch.setattr(torch.cuda, "device", switch)
    monkeypatch.setattr(torch.cuda, "manual_seed", lambda seed: seeded.append((current[-1], seed)))
    Runtime(torch.device("cuda:1")).seed(7)
    assert seeded == [("cuda:1", 7)]


def test_mps_updates_one_tensor_at_a_time():
    samples = type("Samples", (), {"settings": ClipSettings()})
    for device, expected in (("mps", False), ("cpu", True)):
        stage = WarmUpStage(torch.nn.Linear(1, 1), samples, Runtime(torch.device(device)))
        assert stage.optimisers[0].defaults["foreach"] is expected


def test_prediction_does_without_pytorchs_private_product(monkeypatch):
    def gone(*_):
        raise AttributeError

    monkeypatch.setattr(layers, "_onednn_linear", gone)
    monkeypatch.setattr(layers, "_onednn_works", layers._onednn_works.__wrapped__)
    layer, x = layers.Linear(64, 8), torch.randn(1000, 64)
    with torch.inference_mode():
        torch.testing.assert_close(layer(x), x @ layer.weight.T + layer.bias)
