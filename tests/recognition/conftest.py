import cv2
import numpy as np
import pytest

from actline.core.files import write_bytes
from actline.formats.poses.people import alphapose_bytes
from actline.recognition.modalities.draw import LIMBS
from actline.video import write_video

# Half of a standing figure, in body heights from its hips: nose, eye, ear, shoulder, elbow, wrist, hip, knee, ankle.
HALF = [(0.02, -0.42), (0.04, -0.41), (0.1, -0.29), (0.13, -0.12), (0.14, 0.03), (0.06, 0), (0.06, 0.24), (0.06, 0.48)]
STANDING = np.array([(0, -0.4), *[(sign * x, y) for x, y in HALF for sign in (1, -1)]])


def film(path, action, seed, seconds=2.0, fps=20, poses=None):
    rng, frames, joints = np.random.default_rng(seed), [], []
    height, x, phase = rng.uniform(36, 44), rng.uniform(35, 55), rng.uniform(0, 6)
    for time in np.arange(round(seconds * fps)) / fps:
        figure, swing = STANDING.copy(), np.sin(7 * time + phase)
        if action == "wave":
            figure[[7, 9]] = (0.25, -0.35), (0.25 + 0.12 * swing, -0.52)
        else:
            figure[13:, 0] += np.array([0.1, 0.1, 0.2, 0.2]) * (swing + 1) * [1, -1, 1, -1]
        points = figure * height + (x, 34)
        image = np.full((72, 96, 3), 40 + seed % 5 * 20, np.uint8)
        for a, b in np.vstack([points, points[5:7].mean(0)]).astype(int)[LIMBS].tolist():
            cv2.line(image, a, b, (250, 200, 120), 2)
        frames.append(image)
        joints.append(np.column_stack([points, np.ones(17)]))
    write_video(path, frames, fps)
    if poses:
        write_bytes(poses, alphapose_bytes(np.array(joints)))


@pytest.fixture(scope="session", name="film")
def film_fixture():
    return film


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Four people who wave and stride, with their poses."""
    folder, rows = tmp_path_factory.mktemp("clips"), ["video,label,person"]
    for seed, person in enumerate(["ann", "bo", "cy", "di"]):
        for action in ("stride", "wave"):
            name = f"{person}_{action}"
            film(folder / f"{name}.mp4", action, seed, poses=folder / "poses" / f"{name}.json")
            rows.append(f"{name}.mp4,{action},{person}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def tiny():
    """Settings with which all three stages take a second or two."""
    sizes = {"size": 32, "frames": 8, "width": 0.1, "blocks": (1, 0, 0), "generator_width": 4, "domain_width": 4}
    steps = {"epochs": 2, "joint_epochs": 2, "steps_per_epoch": 2, "domain_steps": 2, "generator_warm_up": 2}
    return {**sizes, **steps, "batch_size": 4, "joint_batch_size": 2, "generator_blocks": 1, "device": "cpu"}


@pytest.fixture(scope="session")
def model(clips, tiny, tmp_path_factory):
    """A recogniser that has learned from three of the people, in all three stages."""
    from actline.api.clips import train_clips

    folder = tmp_path_factory.mktemp("model")
    settings = tiny | {"epochs": 40, "batch_size": 8, "norm_momentum": 0.2, "modalities": "H+L+OF"}
    train_clips(clips, folder, only="person!=di", generation=True, **settings)
    return folder
