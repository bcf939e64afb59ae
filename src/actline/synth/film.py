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
from actline.synth.home import Home
from actline.synth.render import render
from actline.synth.scene import Image, Scene
from actline.video.writer import write_video


@dataclass(frozen=True)
class Shot:
    """A motion seen by one camera, without a cut."""

    motion: Array
    view: Viewpoint


def frames_of(motion: Array, fps: float, start: int = 0) -> Array:
    """Returns where in a motion each of its video frames is, if it begins at the motion frame `start` of the video."""
    rows = np.arange(to_frame(start / m.RATE, fps), to_frame((start + len(motion)) / m.RATE, fps))
    return (rows + 0.5) * m.RATE / fps - 0.5 - start


def film(
    shots: Sequence[Shot] | Home,
    rng: np.random.Generator,
    video: Path,
    poses: Path | None,
    *,
    size: tuple[int, int],
    fps: float,
) -> None:
    """Dresses a figure, builds a scene and films the shots in turn. The poses appear only after the video has."""
    home = shots if isinstance(shots, Home) else None
    figure, scene = Figure.random(rng, home.body if home else None), Scene.random(rng, indoors=bool(home))
    joints: list[Array] = []

    def frames() -> Iterator[Image]:
        if isinstance(shots, Home):
            joints.extend(shots.joints * shots.in_view[:, None, None])
            yield from render(figure, shots.pose, scene, shots.camera, size, rng, shots)
            return
        start = 0
        for shot in shots:
            if len(times := frames_of(shot.motion, fps, start)):
                pose = perform(figure.body, shot.motion, times)
                camera = aim(shot.view, pose, size, fps, rng)
                joints.extend(camera.project(pose.points[:, : len(COCO)]) * [1, 1, 0] + [0, 0, 1])
                yield from render(figure, pose, scene, camera, size, rng)
            start += len(shot.motion)

    write_video(video, frames(), fps, crf=int(rng.integers(18, 26)), threads=1)
    if poses:
        write_bytes(poses, alphapose_bytes(joints))
