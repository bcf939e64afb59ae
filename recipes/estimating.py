"""Gives exact poses the faults of an estimator's. That takes a tenth of the time of filming and estimating them."""

import numpy as np
from scipy.special import expit

from actline.core.grid import runs
from actline.pose.body import ANKLES, HIPS, KNEES, SHOULDERS
from actline.pose.tracker import weight_of
from actline.synth.home import HIDDEN
from actline.synth.motion import smooth

TRUNK = [*range(5), *SHOULDERS, *HIPS]
LOWER_TRUNK = [*TRUNK, *HIPS]  # in a mean, the hips count twice
# A person as the estimator guesses one, in trunks along the trunk from the hips, and across it.
USUAL = np.array([[1.4, 0], *[[1.45, 0.07]] * 2, *[[1.4, 0.14]] * 2, *[[1, 0.35]] * 2, *[[0.45, 0.45]] * 2,
                  *[[0, 0.45]] * 2, *[[0, 0.2]] * 2, *[[-0.8, 0.2]] * 2, *[[-1.55, 0.2]] * 2])  # fmt: skip
USUAL[2::2, 1] *= -1


def as_estimated(home, size, rate, rng):
    """Returns `(frames, 17, 3)` in units of the picture's shorter side."""
    points = np.clip(home.joints[..., :2] / min(size), -2, 4)
    seen = home.joints[..., 2]
    frames = len(points)

    def wander(seconds, *shape):
        noise = smooth(rng.normal(size=(frames + 60, *shape)), seconds, rate)[30:-30]
        return noise * np.sqrt(2 * np.sqrt(np.pi) * seconds * rate)

    depths = home.camera.project(home.pose.head[:, None])[..., 2:]
    focal = np.linalg.norm(np.cross(*home.camera.matrix[[0, 2]])) / min(size)
    height = 1.7 * focal / np.maximum(depths, 0.8)
    # A body is harder the more it is hidden, the less it is upright, and the more it is bunched up.
    bunched = np.clip(1.2 - 2 * np.ptp(points, axis=1).max(1) / height[:, 0, 0], 0, 1)
    is_down = home.pose.axes[:, 0, 1, 1] < 0.5
    trouble = 1.5 * (seen < 1).mean(1) + 0.7 * is_down + bunched
    trouble = smooth(trouble, 0.15, rate) + rng.normal(-0.1, 0.3)

    usual = _upright_guess(points)
    is_leg = np.isin(range(17), KNEES + ANKLES)
    is_muddled = trouble + 0.6 * wander(0.7) > 1.3  # so that even legs in plain view are guessed
    guessed = np.maximum((seen < 1) * np.where(is_leg, rng.uniform(0.2, 1), 0.3), is_muddled[:, None] * is_leg)
    guessed = smooth(guessed, 0.12, rate)[..., None]
    points = points + guessed * (usual - points)
    spread = (1 + 2 * np.clip(trouble, 0, 2)[:, None] ** 2) * np.where(seen < 1, 3, 1) * np.where(is_leg, 1.4, 1)
    noise = rng.uniform(0.3, 1) * rng.normal(size=points.shape) + wander(0.2, 17, 2) + wander(1.5, 17, 2)
    points += height * (spread[..., None] * noise * rng.uniform(0.002, 0.007) + rng.normal(0, 0.008, (17, 2)))
    points[:, HIPS] += (points[:, SHOULDERS] - points[:, HIPS]) * rng.normal(0.02, 0.06)

    doubt = np.select([seen == 1, seen == HIDDEN], [0, rng.uniform(1, 4)], 5) + 1.2 * trouble[:, None]
    confidence = expit(np.where(np.isin(range(17), TRUNK), 7, rng.uniform(1.5, 3.5)) - doubt + 1.2 * wander(0.8, 17))
    joints = np.dstack([points, np.maximum(confidence, 0.01)])

    def crumple(is_so, around, tilt):
        for start, end in _stretches(is_so):
            centre = points[start:end, around].mean(1, keepdims=True)
            joints[start:end, :, :2] = centre + _phantom(end - start, height[start, 0, 0], tilt, rng)

    is_wrong = trouble + 0.55 * wander(0.6) > 1.55
    is_lost = (trouble + 0.5 * wander(1.2) + 0.25 * wander(0.1) > 1.75) | ~home.in_view | (wander(0.12) > 2.7)
    crumple(is_wrong, around=TRUNK, tilt=1.2)
    # A body that is down, most of all one seen from its end, may pass for a crouching one for as long as it lies.
    is_righted = is_down & (bunched + rng.normal(0, 0.4) + 0.12 * wander(1) > 0.7)
    crumple(is_righted, around=LOWER_TRUNK, tilt=0.5)
    support = rng.normal(0.58, 0.05) - 0.13 * trouble + 0.05 * wander(0.4)
    support = np.where(is_wrong | is_muddled, np.minimum(support, 0.33 + 0.05 * wander(0.3)), support)
    support = np.where(is_righted, rng.uniform(0.25, 0.45) + 0.04 * wander(0.3), support)
    joints[..., 2] *= weight_of(np.maximum(support, 0.2))[:, None]
    joints[is_lost] = 0
    if rng.random() < 0.45:  # something in the room passes for a person
        place, tall = rng.uniform(0.1, 0.9, 2) * size / min(size), rng.uniform(0.25, 0.8)
        is_haunted = is_lost & (wander(0.8) + 0.7 * wander(0.1) > rng.uniform(-1, 1))
        for start, end in _stretches(is_haunted & (smooth(1.0 * is_lost, 0.3, rate) > 0.7)):
            joints[start:end, :, :2] = place + _phantom(end - start, tall, rng.choice([0.3, 1.5]), rng)
            weights = weight_of(0.2 + rng.exponential(0.05, (end - start, 1)))
            joints[start:end, :, 2] = weights * expit(rng.normal(2, 1.5, 17))
    return joints.astype(np.float32)


def _upright_guess(points):
    hips = points[:, HIPS].mean(1, keepdims=True)
    along = points[:, SHOULDERS].mean(1, keepdims=True) - hips
    return hips + USUAL[:, :1] * along + 0.7 * USUAL[:, 1:] * along[..., ::-1] * [1, -1]


def _phantom(frames, height, tilt, rng):
    """Returns a crumpled, trembling body around the origin."""
    shape = USUAL * rng.uniform([0.3, 0.4], [1, 1.3]) + rng.normal(0, rng.uniform(0.05, 0.3), USUAL.shape)
    shape = shape - shape[TRUNK].mean(0) + rng.normal(0, rng.uniform(0.01, 0.1), (frames, *USUAL.shape))
    angle = rng.normal(0, tilt)
    return 0.29 * height * shape @ np.array([[np.sin(angle), -np.cos(angle)], [np.cos(angle), np.sin(angle)]])


def _stretches(is_so):
    return [(start, end) for start, end in zip(*runs(is_so), strict=True) if is_so[start]]
