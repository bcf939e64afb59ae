"""Scores `daily-living` on continuous real video, none of which has trained it.

python benchmarks/daily_living.py HOME_FOLDER SETS SCRATCH [MODEL]

A fall is found if a predicted one overlaps it. Going on is tried three times, each from one fall and one daily video
of half A, and is scored on half B.
"""

import random
import sys
from pathlib import Path
from statistics import fmean

from by_name import HOME, ROOM, balanced_accuracy

import actline


def falls_of(timeline):
    return [segment for segment in timeline if segment.label == "falling"]


def videos_of(folder, truths):
    return [folder / Path(truth.video).with_suffix(".mp4") for truth in truths]


def count_falls(model, folder, truths):
    found, raised = [], []
    for truth, timeline in zip(truths, actline.predict(model, videos_of(folder, truths)), strict=True):
        guesses = falls_of(timeline)
        found += [any(g.start < fall.end and fall.start < g.end for g in guesses) for fall in falls_of(truth)]
        raised += [] if falls_of(truth) else [bool(guesses)]
    return f"{sum(found)} of {len(found)} falls found; a false one in {sum(raised)} of {len(raised)} daily videos"


def going_on(model, folder, halves, scratch, seed):
    """Returns the F1@50 of a child of the model, and of the default model from nothing."""
    kinds = [[truth for truth in halves["A"] if bool(falls_of(truth)) == is_fall] for is_fall in (True, False)]
    rng = random.Random(seed)
    actline.write_annotations([rng.choice(kind) for kind in kinds], labels := scratch / f"{seed}.csv")
    scores = []
    for settings in ({"from_": model}, {}):
        trained = actline.train(folder, scratch / "model", labels=labels, overwrite=True, **settings)
        predicted = actline.predict(trained, videos_of(folder, halves["B"]))
        scores.append(actline.evaluate(halves["B"], predicted, unlabelled="background").scores.f1[50])
    return scores


if __name__ == "__main__":
    home, sets, scratch = map(Path, sys.argv[1:4])
    model = sys.argv[4] if sys.argv[4:] else "daily-living"
    falls = actline.read_annotations(sets / "falls" / "labels.csv")
    halves = {half: [truth for truth in falls if truth.groups["half"] == half] for half in "AB"}
    for half, truths in halves.items():
        print(f"falls, half {half}: {count_falls(model, sets / 'falls', truths)}", flush=True)
    for folder, table, classes in ((home, "segments.csv", HOME), (sets / "room", "labels.csv", ROOM)):
        truths = actline.read_annotations(folder / table)
        print(folder.name, balanced_accuracy(lambda videos: actline.predict(model, videos), folder, truths, classes))
    trials = [going_on(model, sets / "falls", halves, scratch, seed) for seed in range(3)]
    for title, own in zip(("From the model", "From nothing"), zip(*trials, strict=True), strict=True):
        print(f"{title}: F1@50 {fmean(own):.1f} {[round(score) for score in own]}")
