"""A seeded run gives the losses and weights of 0.1.0: closely on any machine, and bit for bit on the one named."""

import hashlib
import json
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import safetensors.numpy
import torch

import actline
from actline.training import loop

PINNED = json.loads(Path(__file__).with_name("seeded.json").read_text())
VIDEOS = Path(__file__).with_name("version-1") / "videos"
SEGMENTER = {"epochs": 3, "levels": 3, "width": 16, "precision": "float32", "device": "cpu"}
RECOGNISER = (
    {"modalities": "flow+rgb", "crop": "frame", "generation": True, "precision": "float32", "device": "cpu"}
    | {"size": 32, "frames": 8, "width": 0.1, "blocks": (1, 0, 0), "generator_width": 4, "domain_width": 4}
    | {"epochs": 2, "joint_epochs": 1, "steps_per_epoch": 2, "domain_steps": 2, "generator_warm_up": 2}
    | {"batch_size": 4, "joint_batch_size": 2, "generator_blocks": 1}
)


def machine():
    processor = [torch.cpu.get_capabilities().get(key) for key in ("cpu_name", "avx512_vp2intersect")]
    return [*processor, torch.__version__, np.__version__, cv2.__version__, av.__version__]


def train(name, folder, make_data, monkeypatch):
    losses, save = {}, loop._save
    monkeypatch.setattr(loop, "_save", lambda task, own, path: (losses.update({task.name: own}), save(task, own, path)))
    if name == "recogniser":
        (folder / "labels.csv").write_text("video,label\none,a\ntwo,b")
        actline.train_clips(VIDEOS, folder / "model", labels=folder / "labels.csv", **RECOGNISER)
    else:
        actline.train(make_data(folder / "data"), folder / "model", model=name, **SEGMENTER)
    weights = dict(sorted(safetensors.numpy.load_file(folder / "model" / "model.safetensors").items()))
    content = b"".join(key.encode() + values.tobytes() for key, values in weights.items())
    return {
        "losses": [loss for task, own in losses.items() if not task.startswith("trial") for loss in own],
        "norm": float(np.linalg.norm(np.concatenate([values.ravel() for values in weights.values()]))),
        "sha256": hashlib.sha256(content).hexdigest(),
    }


@pytest.mark.parametrize("name", ["default", "dtgrm", "recogniser"])
def test_training_is_unchanged(name, tmp_path, make_data, monkeypatch):
    found, pinned = train(name, tmp_path, make_data, monkeypatch), PINNED[name]
    tolerance = 0.05 if name == "recogniser" else 1e-3
    assert found["losses"] == pytest.approx(pinned["losses"], rel=tolerance)
    assert found["norm"] == pytest.approx(pinned["norm"], rel=tolerance)
    assert found["sha256"] == pinned["sha256"] or machine() != PINNED["machine"]
