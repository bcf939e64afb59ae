"""The demo's videos, which need no motion file."""

import itertools
from pathlib import Path

import numpy as np

from actline.core.files import PathLike, write_bytes
from actline.core.progress import with_progress
from actline.formats.tables.writing import table_bytes
from actline.synth import motion as m
from actline.synth.camera import Viewpoint
from actline.synth.editing import join, vary
from actline.synth.film import Shot, film
from actline.synth.procedural import EXERCISES, exercise, idle
from actline.synth.script import in_turn, seeded

_SIZE = (224, 168)
_FPS = 15
_ACTIONS = 7


def draw_demo(folder: PathLike, videos: int = 8, seed: int = 0) -> None:
    """Writes `video_01.mp4` and so on, and `labels.csv`, replacing any of those names.

    Each video lasts about 25 s. A new figure in a new place does five exercises in a new order, with some pauses.
    """
    rows = []
    for number in with_progress(range(1, videos + 1), "Drawing videos", videos):
        name = f"video_{number:02}.mp4"
        rng = seeded(seed, "demo", number)
        parts = []
        now = 0
        for label in itertools.islice(in_turn(list(EXERCISES), rng), _ACTIONS):
            if rng.random() < 0.35:
                parts.append(idle(round(rng.uniform(1.2, 2) * m.RATE), rng))
                now += len(parts[-1])
            parts.append(vary(exercise(label, rng.uniform(2.6, 4)), rng, mirror=False))
            rows.append((name, now / m.RATE, (now + len(parts[-1])) / m.RATE, label))
            now += len(parts[-1])
        view = Viewpoint(
            azimuth=rng.uniform(0.15, 0.5), elevation=np.radians(rng.uniform(3, 10)), size=0.66, centred=True
        )
        film([Shot(join(parts, m.RATE // 2), view)], rng, Path(folder, name), None, size=_SIZE, fps=_FPS)
    write_bytes(Path(folder, "labels.csv"), table_bytes(["video", "start", "end", "label"], rows, ".csv"))
