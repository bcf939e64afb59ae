"""Turns a staged life's labels into those that somebody who watched it would give. Each takes a label a frame."""

import numpy as np

from actline.core.grid import runs

POSTURES = {"walking", "standing", "sitting", "lying"}
# The posture of a person who was last seen doing this.
KEPT = {"lying": "lying", "lying down": "lying", "falling": "lying", "sitting": "sitting", "sitting down": "sitting"}
EASING_SHARE, LONGEST_EASING_S = 0.15, 0.4
ABSENCE_CHANCE, ABSENCE_S = 0.35, (6, 30)


def kept_while_hidden(labels):
    """Somebody who sits or lies down out of sight has not left."""
    labels = labels.copy()
    for start, end in zip(*runs(labels), strict=True):
        if start and labels[start] == "background":
            labels[start:end] = KEPT.get(labels[start - 1], "background")
    return labels


def without_easing(labels, rate):
    """A change eases in and out, and those moments still look like the postures on either side."""
    trimmed = labels.copy()
    for start, end in zip(*runs(labels), strict=True):
        if labels[start] not in {*POSTURES, "background"}:
            frames = round(min(EASING_SHARE * (end - start), LONGEST_EASING_S * rate))
            if start and labels[start - 1] in POSTURES:
                trimmed[start : start + frames] = labels[start - 1]
            if end < len(labels) and labels[end] in POSTURES:
                trimmed[end - frames : end] = labels[end]
    return trimmed


def first_frame(labels, rng):
    """Most videos begin in a posture or an empty room, and at any moment of it."""
    early = labels[: len(labels) // 3]
    calm = np.flatnonzero(np.isin(early, [*POSTURES, "background"]))
    return int(rng.choice(calm)) if len(calm) and rng.random() < 0.8 else 0


def with_absence(joints, labels, rate, rng):
    """At times loses the person for long. One who lay or sat is still there, and one who walked has gone."""
    frame = int(rng.integers(len(labels))) * (rng.random() < 0.7)
    has_gone = set(labels[max(frame - rate, 0) : frame + 1]) <= {"walking", "background"}
    stays = frame > rate and set(labels[frame - rate : frame + 1]) in ({"lying"}, {"sitting"})
    if not (has_gone or stays) or rng.random() > ABSENCE_CHANCE * (0.3 if stays else 1):
        return joints, labels
    places = np.full(round(rng.uniform(*ABSENCE_S) * rate), frame)
    return np.insert(joints, places, 0, 0), np.insert(labels, places, labels[frame] if stays else "background")
