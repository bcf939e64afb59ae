"""Times the commands that read large tables: a million segments, and a million frames.

python benchmarks/tables.py SCRATCH
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROWS, VIDEOS = 1_000_000, 1000
LABELS = np.array(["walk", "sit", "groom", "rear", "eat", "drink"])


def write_inputs(scratch):
    rng = np.random.default_rng(0)
    edges = rng.uniform(0.2, 5, (VIDEOS, ROWS // VIDEOS + 1)).cumsum(1).round(2)
    rows = (
        f"v{video},{start},{end},{label},g{video % 4}"
        for video, own in enumerate(edges.tolist())
        for start, end, label in zip(own, own[1:], rng.choice(LABELS, len(own) - 1), strict=False)
    )
    (scratch / "segments.csv").write_text("\n".join(["video,start,end,label,group", *rows]))
    actions = rng.integers(len(LABELS), size=ROWS // 50).repeat(50)
    rows = (f"{frame / 30:.3f},{label}" for frame, label in enumerate(LABELS[actions]))
    (scratch / "times.csv").write_text("\n".join(["time,label", *rows]))
    flags = np.column_stack([np.arange(ROWS), np.eye(len(LABELS), dtype=int)[actions]])
    np.savetxt(scratch / "flags.csv", flags, "%d", ",", header=",".join(["", *LABELS]), comments="")


def measure(*arguments):
    start = time.perf_counter()
    command = subprocess.Popen([sys.executable, "-m", "actline", *arguments, "--overwrite"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(command.pid, 0)
    figures = f"{time.perf_counter() - start:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} of CPU)"
    print(f"{arguments[0]} {arguments[1].name}: {figures}, {usage.ru_maxrss / 1024:.0f} MB, status {status}")


if __name__ == "__main__":
    (scratch := Path(sys.argv[1])).mkdir(exist_ok=True)
    if not (scratch / "flags.csv").exists():
        write_inputs(scratch)
    measure("summarise", scratch / "segments.csv", "--out", scratch / "summary.csv")
    for name in ("times.csv", "flags.csv"):
        measure("convert", scratch / name, scratch / "out.csv")
