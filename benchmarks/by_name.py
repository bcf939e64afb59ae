"""Scores `suggest` on continuous real video, as the balanced accuracy of the time whose posture is labelled.

python benchmarks/by_name.py HOME_FOLDER SETS
"""

import sys
import time
from pathlib import Path

import numpy as np

import actline

ACTIONS = ["walking", "standing", "sitting", "falling", "lying"]
RATE = 10
# For each true label, the suggestions that are right.
DOWN = "falling|lying"
HOME = {"Walking": "walking", "Standing": "standing", "Sitting": "sitting", "Falling (BW)": DOWN, "Falling (SW)": DOWN}
FALLS = {"lying": DOWN, "not_lying": "walking|standing|sitting|background"}
ROOM = {"walk": "walking", "sit": "sitting", "sleeping": DOWN, "fallen": DOWN}


def balanced_accuracy(predict, folder, truths, classes):
    index = {path.relative_to(folder).with_suffix("").as_posix(): path for path in folder.rglob("*.*")}
    right = {}
    start = time.perf_counter()
    videos = [index[Path(truth.video).with_suffix("").as_posix()] for truth in truths]
    predicted = predict(videos)
    speed = sum(timeline.extent for timeline in predicted) / (time.perf_counter() - start)
    for truth, timeline in zip(truths, predicted, strict=True):
        guesses = timeline.to_frames(RATE)
        for segment in (s for s in truth if s.label in classes):
            own = guesses[round(segment.start * RATE) : round(segment.end * RATE)]
            right.setdefault(classes[segment.label], []).extend(np.isin(own, classes[segment.label].split("|")))
    recalls = {name: round(100 * float(np.mean(own))) for name, own in right.items()}
    return f"{np.mean(list(recalls.values())):.1f} {recalls}, at {speed:.1f} times real time"


def score(title, *data):
    print(f"{title}: {balanced_accuracy(lambda videos: actline.suggest(videos, ACTIONS), *data)}", flush=True)


if __name__ == "__main__":
    home, sets = map(Path, sys.argv[1:3])
    score("home", home, actline.read_annotations(home / "segments.csv"), HOME)
    falls = actline.read_annotations(sets / "falls" / "labels.csv")
    score("falls, half B", sets / "falls", [t for t in falls if t.groups["half"] == "B"], FALLS)
    room = actline.read_annotations(sets / "room" / "labels.csv")
    score("room, a video a day", sets / "room", list({t.groups["day"]: t for t in room}.values()), ROOM)
