"""Makes the model `daily-living`, from rendered homes alone.

python recipes/daily_living.py MOCAP_DAILY SCRATCH [MODEL_FOLDER]

MOCAP_DAILY holds CMU takes, and a `labels.csv` of their spans. The command goes on where it was interrupted.
"""

import csv
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from estimating import as_estimated
from labelling import first_frame, kept_while_hidden, with_absence, without_easing

import actline
from actline.core.workers import side_by_side
from actline.encoders.posture import Describer
from actline.encoders.registry import load_encoder
from actline.formats.arrays import write_facts
from actline.pose.following import LIGHT_TRACKER, video_joints
from actline.synth.film import film
from actline.synth.library import read_spans
from actline.synth.life import Repertoire
from actline.synth.postures import speed_of
from actline.synth.script import recording, seeded
from actline.synth.settings import SynthSettings
from actline.training.card import READY

# Recordings whose poses the estimator finds in the pictures; and further ones, whose exact poses are spoiled instead.
FILMED, SPOILED = 360, 2400
REFRAMINGS = 3
# Somebody who stands and talks may also stroll about.
STILL_M_S = 0.12
ENCODER = load_encoder("posture@2")
SECONDS, RATE = 16, ENCODER.rate
SIZES = (400, 300), (400, 300), (480, 270), (480, 270), (480, 270), (270, 480)
TRAINING = {
    "model": "live",
    "foresight": 9,
    "stride": 2,
    "levels": 5,
    "width": 112,
    "excerpt": 80,
    "batch_size": 16,
    "epochs": 16,
    "stretch": 0.1,
    "cuts": 0,
    "blend": 0,
    "drift": 0.2,
    "feature_dropout": 0.2,
    "dropout": 0.3,
    "omega": 0.05,
    "held_out": 0.1,
}
CAPTURED = {
    "walking": ["walk"],
    "standing": ["standing", "drink", "eat", "phone", "write", "type"],
    "sitting": ["sitting"],
    "lying": ["lying"],
    "falling": ["fall"],
    "sitting down": ["sit_down"],
    "standing up": ["stand_up"],
    "lying down": ["lie_down"],
    "getting up": ["get_up"],
    "bending": ["pick_up"],
}
MADE = {
    "walking": "walk",
    "standing": "stand",
    "sitting": "sit",
    "lying": "lie",
    "falling": "fall",
    "sitting down": "sit-down",
    "standing up": "stand-up",
    "lying down": "lie-down",
    "getting up": "get-up",
    "bending": "bend",
}


def write_motions(takes, table):
    """Leaves out all but CMU's takes, whose terms allow any use."""
    labels = {old: new for new, olds in CAPTURED.items() for old in olds}
    with (takes / "labels.csv").open() as source, table.open("w", newline="") as target:
        rows = csv.DictReader(source)
        writer = csv.DictWriter(target, rows.fieldnames)
        writer.writeheader()
        for row in rows:
            if row["file"].startswith("cmu/") and row["label"] in labels:
                writer.writerow(row | {"file": (takes / row["file"]).resolve(), "label": labels[row["label"]]})
        writer.writerows({"file": f"actline:{name}", "label": label} for label, name in MADE.items())


def read_repertoire(table):
    spans = [span for span in read_spans(table, {}) if span.label != "standing" or speed_of(span.motion) < STILL_M_S]
    return Repertoire({label: [span for span in spans if span.label == label] for label in CAPTURED})


def make(repertoire, scratch, names):
    """Stages some recordings, unless their joints are there, and writes the features and the labels of each."""
    for name in names:
        rng = seeded(0, name)
        width, height = size = SIZES[rng.integers(len(SIZES))]
        poses, staged = scratch / "joints" / f"{name}.npy", scratch / "joints" / f"{name}.json"
        if not staged.exists():
            settings = SynthSettings(recordings=1, home=True, seconds=SECONDS, width=width, height=height, fps=RATE)
            home, timeline = recording(repertoire, settings, rng)
            if name.startswith("filmed"):
                film(home, rng, video := scratch / "videos" / f"{name}.mp4", None, size=size, fps=RATE)
                np.save(poses, video_joints(video, RATE, tracker=LIGHT_TRACKER))
            else:
                np.save(poses, as_estimated(home, size, RATE, rng))
            actline.write_annotations(actline.Timeline(timeline, name, SECONDS), staged)
        joints, extent = np.load(poses), np.array(size) / min(size)
        labels = actline.read_annotations(staged)[0].to_frames(RATE, len(joints))
        labels = without_easing(kept_while_hidden(labels), RATE)
        describe(joints, labels, extent, scratch, name)
        # Filming is dear and falls are rare, so those recordings serve again.
        for number in range(REFRAMINGS * name.startswith("filmed") + ("falling" in labels)):
            describe(reframed(joints, extent, seeded(2, name, number)), labels, extent, scratch, f"{name}-{number}")


def reframed(joints, extent, rng):
    """Returns the joints as a camera would see them that is turned and zoomed a little, and perhaps mirrored."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 4), rng.uniform(0.85, 1.3))[:, :2]
    turn *= rng.uniform(0.92, 1.08, 2) * [rng.choice([-1, 1]), 1]
    points = (joints[..., :2] - extent / 2) @ turn.T + extent / 2 + rng.normal(0, 0.05, 2)
    return np.dstack([points, joints[..., 2]]).astype(np.float32)


def describe(joints, labels, extent, scratch, name):
    rng = seeded(1, name)
    first = first_frame(labels, rng)
    joints, labels = with_absence(joints[first:], labels[first:], RATE, rng)
    describer = Describer(RATE)
    np.save(path := scratch / "features" / f"{name}.npy", [describer.describe(frame, extent) for frame in joints])
    write_facts(path, {"encoder": ENCODER.identity, "rate": RATE})
    actline.write_annotations(actline.Timeline.from_frames(labels, RATE, name), scratch / "labels" / f"{name}.json")


if __name__ == "__main__":
    takes, scratch = Path(sys.argv[1]), Path(sys.argv[2])
    for part in ("features", "joints"):
        (scratch / part).mkdir(parents=True, exist_ok=True)
    write_motions(takes, scratch / "motions.csv")
    names = [f"filmed{number}" for number in range(FILMED)] + [f"spoiled{number}" for number in range(SPOILED)]
    work = partial(make, read_repertoire(scratch / "motions.csv"), scratch)
    list(side_by_side(work, [names[first::20] for first in range(20)], "processes", None))
    labels = {"labels": scratch / "labels", "unlabelled": "background"}
    model = actline.train(scratch / "features", scratch / "model", resume=True, **labels, **TRAINING)
    model.save(sys.argv[3] if sys.argv[3:] else READY / "daily-living")
