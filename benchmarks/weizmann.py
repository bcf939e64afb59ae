"""Joins each Weizmann person's clips into long videos, in several orders, with a labels.csv.

python benchmarks/weizmann.py WEIZMANN_FOLDER OUT
actline crossval OUT --group pair
"""

import csv
import sys
from pathlib import Path

import numpy as np

from actline.video import VideoReader, write_video

FPS = 25


def join(source, out, orders=4):
    with (source / "labels.csv").open() as file:
        clips = list(csv.DictReader(file))
    rng, rows = np.random.default_rng(0), [("video", "start", "end", "label", "person", "pair")]
    for number, person in enumerate(sorted({clip["subject"] for clip in clips})):
        own = [
            (c["label"], [f.image for f in VideoReader(source / c["video"])]) for c in clips if c["subject"] == person
        ]
        for order in range(orders):
            name, frames = f"{person}_{order}", []
            for label, images in (own[i] for i in rng.permutation(len(own))):
                rows.append(
                    (name, len(frames) / FPS, (len(frames) + len(images)) / FPS, label, person, number // 2 + 1)
                )
                frames += images
            write_video(out / f"{name}.mp4", frames, FPS)
    with (out / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    join(Path(sys.argv[1]), Path(sys.argv[2]))
