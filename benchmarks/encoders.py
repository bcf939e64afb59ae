"""Compares encoders on joined Weizmann videos, one order a person, leaving two people out at a time.

OMP_NUM_THREADS=1 python benchmarks/encoders.py WEIZMANN_FOLDER SCRATCH_FOLDER ENCODER...
"""

import os
import sys
import time
from pathlib import Path

from weizmann import join

import actline
from actline.encoders.extraction import feature_file
from actline.encoders.registry import load_views
from actline.formats.arrays import read_features

if __name__ == "__main__":
    source, scratch, *names = sys.argv[1:]
    videos, os.environ["ACTLINE_CACHE"] = Path(scratch, "videos"), str(Path(scratch, "cache"))
    join(Path(source), videos, orders=1)
    for name in names:
        views, start = load_views(name), time.process_time()
        seconds = sum(read_features(feature_file(video, views)).duration for video in videos.glob("*.mp4"))
        speed = seconds / (time.process_time() - start)
        mean = actline.crossval(videos, group="pair", encoder=name, epochs=70).mean
        print(f"| `{name}` | {mean['accuracy']:.1f} | {mean['f1@50']:.1f} | {speed:.1f}× |", flush=True)
