"""Trains further on one new video that holds three of ten actions, and scores people that neither model has seen.

python benchmarks/going_on.py WEIZMANN_FOLDER SCRATCH

The parent learns from four of Weizmann's people. The new video is of the fifth, and the test videos of the sixth.
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path

from weizmann import FPS, join

import actline
from actline.video import VideoReader, write_video

if __name__ == "__main__":
    source, scratch = map(Path, sys.argv[1:])
    joined = scratch / "joined"
    if not joined.exists():
        join(source, joined)
    parent = actline.train(joined, scratch / "model", group="pair", split=1, resume=True)
    new, *_, unseen = sorted({truth.groups["person"] for truth in parent.tested.truth})
    tests = sorted(joined.glob(f"{unseen}_*.mp4"))
    truth = next(truth for truth in parent.tested.truth if truth.video == f"{new}_0")
    three = truth.having(truth[:3])
    frames = [frame for frame in VideoReader(joined / f"{new}_0.mp4") if frame.time_s < three[-1].end - 0.5 / FPS]
    write_video(scratch / "new" / f"{new}_0.mp4", frames, FPS)
    actline.write_annotations(three, scratch / "new" / "labels.csv")
    parent.predict(scratch / "new" / f"{new}_0.mp4")  # fills the cache

    def accuracy(model):
        return actline.evaluate(parent.tested.truth, actline.predict(model, tests)).scores.accuracy

    print(f"The parent: {accuracy(parent):.1f}")
    shutil.copytree(
        scratch / "model", scratch / "forgetful", ignore=shutil.ignore_patterns("memory*"), dirs_exist_ok=True
    )
    for name, title in (("model", "Its child"), ("forgetful", "The child of a parent without a memory")):
        start = time.perf_counter()
        command = ["train", scratch / "new", "--from", scratch / name, "--out", scratch / "child", "--overwrite"]
        subprocess.run([sys.executable, "-m", "actline", *command], check=True)
        seconds = time.perf_counter() - start
        print(f"{title}: {accuracy(scratch / 'child'):.1f}, after {seconds:.1f} s")
