"""Whole takes with their times, for choosing spans."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from actline.core.files import write_bytes
from actline.core.timeline import Segment
from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.body import perform
from actline.synth.camera import Viewpoint, aim
from actline.synth.figure import Figure
from actline.synth.render import render
from actline.synth.scene import Image, Scene
from actline.video.writer import write_video

_SIZE, _FPS = (320, 240), 10
_COLUMNS, _MOST_PICTURES = 8, 64
_VIEW = Viewpoint(azimuth=0.8, elevation=0.25, size=0.7, follow=1, centred=True)


def preview(motion: Array, spans: Sequence[Segment], video: Path, sheet: Path) -> None:
    """Writes a take as it was captured, and a sheet of its pictures. Each has its time, and the label of its span."""
    rng = np.random.default_rng(4)
    figure, scene = Figure.random(rng), Scene.random(rng)
    pose = perform(figure.body, motion, np.arange(0, len(motion), m.RATE / _FPS))
    images = render(figure, pose, scene, aim(_VIEW, pose, _SIZE, _FPS, rng), _SIZE, rng)
    every = max(_FPS // 2, -(-len(pose) // _MOST_PICTURES))
    kept: list[Image] = []

    def captioned(number: int, image: Image) -> Image:
        time_s = number / _FPS
        words = " ".join([f"{time_s:.1f} s", *(span.label for span in spans if span.start <= time_s < span.end)])
        image[:26] = 0
        cv2.putText(image, words, (6, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, cv2.LINE_AA)
        kept.extend([image] * (number % every == 0))
        return image

    write_video(video, itertools.starmap(captioned, enumerate(images)), _FPS)
    kept += [np.zeros_like(kept[0])] * (-len(kept) % _COLUMNS)
    grid = np.vstack([np.hstack(kept[start : start + _COLUMNS]) for start in range(0, len(kept), _COLUMNS)])
    write_bytes(sheet, cv2.imencode(".png", grid[..., ::-1])[1].tobytes())
