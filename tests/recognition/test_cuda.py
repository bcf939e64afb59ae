import pytest
import torch

import actline
from actline.recognition.recogniser import Recogniser

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_all_stages_train_on_a_gpu_and_the_cpu_agrees(clips, tiny, tmp_path):
    settings = tiny | {"epochs": 40, "batch_size": 8, "norm_momentum": 0.2, "modalities": "H+L+OF", "device": "cuda"}
    actline.train_clips(clips, tmp_path, only="person!=di", generation=True, **settings)
    for action in ("stride", "wave"):
        on_gpu, on_cpu = (
            Recogniser.load(tmp_path, device).predict(clips / f"di_{action}.mp4") for device in ("cuda", "cpu")
        )
        assert on_gpu.label == on_cpu.label == action
        assert on_gpu.confidence == pytest.approx(on_cpu.confidence, abs=1e-3)
