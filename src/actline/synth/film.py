"""Filming: shots of one figure in one place become a video and its exact poses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from actline.core.files import write_bytes
from actline.core.grid import to_frame
from actline.core.poses import COCO
from actline.formats.mocap.take import Array
from actline.formats.poses.people import alphapose_bytes
from actline.synth import motion as m
from actline.synth.body import perform
from actline.synth.camera import Viewpoint, aim
from actline.synth.figure import Figure
from actline.synth.render import render
from actline.synth.scene import Image, Scene
from actline.video.writer import write_video


@dataclass(frozen=True)
class Shot:
    """A motion seen by one camera, without a cut."""

    motion: Array
    view: Viewpoint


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
    joints: list[Array] = []

    def frames() -> Iterator[Image]:
        start = 0
        for shot in shots:
            end = start + len(shot.motion)
            rows = np.arange(to_frame(start / m.RATE, fps), to_frame(end / m.RATE, fps))
            if len(rows):
                pose = perform(figure.body, shot.motion, (rows + 0.5) * m.RATE / fps - 0.5 - start)
                camera = aim(shot.view, pose, size, fps, rng)
                joints.extend(camera.project(pose.points[:, : len(COCO)])[..., :2])
                yield from render(figure, pose, scene, camera, size, rng)
            start = end

    write_video(video, frames(), fps, crf=int(rng.integers(18, 26)))
    if poses:
        write_bytes(poses, alphapose_bytes(np.column_stack([points, np.ones(len(COCO))]) for points in joints))
