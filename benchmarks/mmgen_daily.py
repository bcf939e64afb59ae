"""Scores each modality with and without generated domains: trained on rendered homes, tested on real ones.

python benchmarks/mmgen_daily.py MOCAP_DAILY SETS SCRATCH [SEED...]

The test clips are cut from `falls` and `room`, and are at most two seconds long.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev

import actline
from actline.video import VideoReader, write_video

FPS, CLIP_S, SHORTEST_S, MOST_OF_A_CLASS = 12, 2, 0.9, 40
CAPTURED = {"walk": "upright", "standing": "upright", "sitting": "upright", "pick_up": "upright"}
CAPTURED |= {"sit_down": "upright", "fall": "falling", "lying": "lying", "lie_down": "getting_down"}
MADE = {"sit": "upright", "bend": "upright", "fall": "falling", "lie": "lying", "lie-down": "getting_down"}
REAL = {"not_lying": "upright", "walk": "upright", "sit": "upright", "sleeping": "lying", "fallen": "lying"}
REAL |= {"lie_down": "getting_down"} | {label: label for label in ("falling", "lying", "getting_down")}


def render(takes, scratch):
    with (takes / "labels.csv").open() as source, (scratch / "motions.csv").open("w", newline="") as target:
        rows = csv.DictReader(source)
        writer = csv.DictWriter(target, rows.fieldnames)
        writer.writeheader()
        for row in (row for row in rows if row["label"] in CAPTURED and row["file"].startswith("cmu/")):
            writer.writerow(row | {"file": (takes / row["file"]).resolve(), "label": CAPTURED[row["label"]]})
        for name, label in MADE.items():  # as several performers, so that they count for as much as the takes
            writer.writerows({"file": f"actline:{name}", "label": label, "performer": f"{name}{n}"} for n in range(3))
    actline.synthesise(scratch / "motions.csv", scratch / "clips", home=True, per_class=150, fps=FPS)


def cut(source, truths, folder):
    spans = defaultdict(list)
    for truth in truths:
        for before, segment in zip([None, *truth], truth, strict=False):
            is_getting_up = before and (before.label, segment.label) == ("lying", "getting_down")
            if segment.label in REAL and segment.duration >= SHORTEST_S and not is_getting_up:
                spans[REAL[segment.label]].append((truth.video, segment))
    for label, own in spans.items():
        for number, (video, segment) in enumerate(own[:: -(-len(own) // MOST_OF_A_CLASS)]):
            middle = (segment.start + segment.end) / 2
            half = CLIP_S / 2 if label in ("falling", "getting_down") else min(CLIP_S, segment.duration) / 2
            frames = VideoReader(source / Path(video).with_suffix(".mp4"), rate=FPS)
            kept = [frame.image for frame in frames if abs(frame.time_s - middle) < half]
            write_video(folder / label / f"{number}.mp4", kept, FPS)


if __name__ == "__main__":
    takes, sets, scratch = map(Path, sys.argv[1:4])
    tests = [scratch / name for name in ("falls-A", "falls-B", "room")]
    if not (scratch / "clips" / "labels.csv").exists():
        falls = actline.read_annotations(sets / "falls" / "labels.csv")
        for half, folder in zip("AB", tests, strict=False):
            cut(sets / "falls", [truth for truth in falls if truth.groups["half"] == half], folder)
        cut(sets / "room", actline.read_annotations(sets / "room" / "labels.csv"), tests[2])
        render(takes, scratch)
    scores = defaultdict(lambda: ([], []))
    for seed in map(int, sys.argv[4:] or range(3)):
        settings = {"sets": ["H", "L", "OF", "RGB"], "test": tests, "seed": seed}
        for row in actline.sweep_clips(scratch / "clips", scratch / f"sweep-{seed}", **settings):
            scores[row.modalities, Path(row.test).name][row.generation].append(row.balanced_accuracy)
    for (modality, test), (plain, generated) in scores.items():
        gains = [after - before for before, after in zip(plain, generated, strict=True)]
        spread = stdev(gains) if gains[1:] else 0
        print(f"{modality}, {test}: {fmean(plain):.1f} and {fmean(generated):.1f}; {fmean(gains):+.1f} ± {spread:.1f}")
