"""Filming: shots of one figure in one place become a video and its exact poses."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from actline.files import atomic
from actline.synth import motion as m
from actline.synth.body import perform
from actline.synth.camera import View, aim
from actline.synth.figure import Figure
from actline.synth.render import render
from actline.synth.scene import Image, Scene
from actline.synth.take import Array
from actline.timeline import to_frame
from actline.video.writer import write_video


@dataclass(frozen=True)
class Shot:
    """A motion seen by one camera, without a cut."""

    motion: Array
    view: View


def film(
    shots: Sequence[Shot],
    rng: np.random.Generator,
    video: Path,
    poses: Path | None,
    *,
    size: tuple[int, int],
    fps: float,
) -> None:
    """Dresses a figure, builds a scene and films the shots in turn. The poses appear only after the video has."""
    figure, scene = Figure.random(rng), Scene.random(rng)

    def frames(note: Callable[[int, Array], None]) -> Iterator[Image]:
        start = 0
        for shot in shots:
            end = start + len(shot.motion)
            rows = np.arange(to_frame(start / m.RATE, fps), to_frame(end / m.RATE, fps))
            if len(rows):
                pose = perform(figure.body, shot.motion, (rows + 0.5) * m.RATE / fps - 0.5 - start)
                camera = aim(shot.view, pose, size, fps, rng)
                for row, joints in zip(rows, camera.project(pose.points[:, :17])[..., :2], strict=True):
                    note(int(row), joints)
                yield from render(figure, pose, scene, camera, size, rng)
            start = end

    with _alphapose(poses) if poses else nullcontext(lambda *_: None) as note:
        write_video(video, frames(note), fps, crf=int(rng.integers(18, 26)))


@contextmanager
def _alphapose(path: Path) -> Iterator[Callable[[int, Array], None]]:
    """Yields a function that writes a frame's joints, to be called for each frame in order."""
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8") as file:

        def note(frame: int, joints: Array) -> None:
            keypoints = np.column_stack([joints.round(2), np.ones(len(joints))]).ravel().tolist()
            person = {"image_id": f"{frame}.jpg", "category_id": 1, "keypoints": keypoints, "score": 1.0, "idx": 1}
            file.write(("," if frame else "[") + json.dumps(person, separators=(",", ":")))

        yield note
        file.write("]\n")
