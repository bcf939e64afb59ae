"""Makes the real test sets for models that are trained on synthetic video, from the nine classes that have motions.

python benchmarks/mmgen_weizmann.py WEIZMANN_FOLDER OUT

OUT/clips has the raw videos, without pose files. OUT/joined has each person's clips in two orders, with a timeline.
OUT/wide and OUT/portrait have the clips in other framing, resolution, colour and frame rate.
"""

import csv
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
from weizmann import join

from actline.core.files import write_bytes
from actline.formats.tables.writing import table_bytes
from actline.video import VideoReader, write_video


def wide(image):
    """The scene off-centre in 1280×720, with the person a fifth of its height, in swapped colours."""
    scene = cv2.resize(image[..., ::-1], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return cv2.copyMakeBorder(scene, 360, 72, 160, 760, cv2.BORDER_CONSTANT, value=(90, 100, 90))


def portrait(image):
    """Mirrored, grey and dim, between black bars in 180×320."""
    grey = np.repeat(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)[:, ::-1, None], 3, 2)
    return cv2.copyMakeBorder((grey * 0.6).astype(np.uint8), 88, 88, 0, 0, cv2.BORDER_CONSTANT)


def main(source, out):
    with (source / "labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["label"] != "skip"]
    write_bytes(out / "clips/labels.csv", table_bytes(list(rows[0]), [list(row.values()) for row in rows], ".csv"))
    for row in rows:
        video = Path(row["video"])
        (out / "clips" / video).parent.mkdir(exist_ok=True)
        shutil.copyfile(source / video, out / "clips" / video)
        for change, fps in ((wide, 30), (portrait, 10)):
            frames = (change(frame.image) for frame in VideoReader(source / video, rate=fps))
            write_video(out / change.__name__ / video.with_suffix(".mp4"), frames, fps)
    join(out / "clips", out / "joined", orders=2)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
