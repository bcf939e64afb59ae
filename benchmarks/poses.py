"""Scores one model on pose files: `rats` beside a random forest, and `lifting` beside a model for each track.

python benchmarks/poses.py SETS SCRATCH [rats] [forest] [lifting] [reading]
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas
from scipy.ndimage import uniform_filter1d
from sklearn.ensemble import RandomForestClassifier

import actline
from actline.core.labels import UNLABELLED
from actline.data.dataset import open_dataset
from actline.data.options import DataOptions

RATS_FPS, LIFTING_FPS = 30, 12
WINDOWS = (5, 15, 45)
EVERY = 6


def timed(job, *arguments, **settings):
    start = time.perf_counter()
    return job(*arguments, **settings), time.perf_counter() - start


def rats(sets, scratch):
    result = actline.crossval(sets / "rats", fps=RATS_FPS, group="fold", out=scratch / "rats", resume=True)
    for track in ("contact", "attack"):
        folds = [
            actline.evaluate(fold.truth, fold.predicted, track=track, unlabelled="background").scores.macro_f1
            for fold in result.folds.values()
        ]
        print(f"rats, {track}: macro F1 {np.mean(folds):.1f}, by fold {np.round(folds, 1)}")


def windowed(path):
    """The distances between all points and their speeds, with moving means, as SimBA has them."""
    poses = actline.read_poses(path)
    places = np.where(poses.confidence[..., None] > 0, poses.places, np.nan).reshape(len(poses), -1)
    points = (
        pandas.DataFrame(places).interpolate(limit_direction="both").fillna(0).to_numpy().reshape(len(poses), -1, 2)
    )
    first, second = np.triu_indices(points.shape[1], 1)
    parts = [points[:, first] - points[:, second], np.gradient(points, axis=0)]
    plain = np.hstack([np.linalg.norm(part, axis=-1) for part in parts], dtype=np.float32)
    return np.hstack([plain, *(uniform_filter1d(plain, window, axis=0) for window in WINDOWS)])


def forest(sets, scratch):
    options = DataOptions.of({"fps": RATS_FPS, "track": "contact"})
    truths = [recording.truth for recording in open_dataset(sets / "rats", options).recordings.values()]
    features = {truth.video: windowed(sets / "rats" / f"{truth.video}.csv") for truth in truths}
    labels = {truth.video: truth.to_frames(RATS_FPS, len(features[truth.video])) for truth in truths}
    folds = []
    for fold in sorted({truth.groups["fold"] for truth in truths}):
        learned = [truth.video for truth in truths if truth.groups["fold"] != fold]
        tested = [truth for truth in truths if truth.video not in learned]
        model = RandomForestClassifier(
            100, min_samples_leaf=5, class_weight="balanced", max_samples=0.3, random_state=0
        )
        rows, answers = (np.concatenate([side[name][::EVERY] for name in learned]) for side in (features, labels))
        model.fit(rows[answers != UNLABELLED], answers[answers != UNLABELLED])
        predicted = [actline.Timeline.from_frames(model.predict(features[t.video]), RATS_FPS, t.video) for t in tested]
        folds.append(actline.evaluate(tested, predicted, unlabelled="background").scores.macro_f1)
    print(f"rats, contact, forest: macro F1 {np.mean(folds):.1f}, by fold {np.round(folds, 1)}")


def lifting(sets, scratch):
    settings = {"fps": LIFTING_FPS, "split": 1, "overwrite": True}
    model, seconds = timed(actline.train, sets / "lifting", scratch / "lifting", **settings)
    print(f"lifting, one model: macro F1 {model.scores.macro_f1:.1f} in {seconds:.0f} s", flush=True)
    tracks = [head.track for head in model.heads]
    each = [timed(actline.train, sets / "lifting", scratch / "track", track=track, **settings) for track in tracks]
    scores = [action.f1 for own, _ in each for action in own.scores.actions.values()]
    print(f"lifting, four models: macro F1 {np.mean(scores):.1f} in {sum(seconds for _, seconds in each):.0f} s")


def reading(sets, scratch):
    os.environ["ACTLINE_CACHE"] = str(scratch / f"cache-{time.time()}")
    files = sorted((sets / "rats").glob("rat*.csv"))
    readers = {
        "pandas": lambda file: pandas.read_csv(file, header=[0, 1, 2, 3], index_col=0),
        "actline": actline.read_poses,
        "actline, from the cache": actline.read_poses,
    }
    for name, read in readers.items():
        print(f"{name}: {timed(list, map(read, files))[1]:.2f} s")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (rats, forest, lifting, reading)}
    for name in sys.argv[3:] or jobs:
        jobs[name](Path(sys.argv[1]), Path(sys.argv[2]))
