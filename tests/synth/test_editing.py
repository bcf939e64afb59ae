import numpy as np
import pytest

from actline.formats.mocap.bvh import read_bvh
from actline.synth import motion as m
from actline.synth.body import Body, perform
from actline.synth.editing import fit, join, vary
from actline.synth.procedural import exercise, idle
from actline.synth.retarget import retarget


def points(motion):
    return perform(Body(), motion, np.arange(len(motion), dtype=float)).points


def fastest(motion):
    return np.linalg.norm(np.diff(points(motion), axis=0), axis=-1).max()


@pytest.mark.parametrize("seed", range(3))
def test_a_short_walk_keeps_travelling_without_a_jerk(write_bvh, seed):
    walk = retarget(read_bvh(write_bvh()), {})[:65]
    long = fit(walk, 10 * m.RATE, np.random.default_rng(seed))
    assert np.ptp(points(long)[:, 11, 2]) == pytest.approx(12, abs=0.1)
    assert fastest(long) < 1.2 * fastest(walk)


def test_a_loop_holds_the_whole_action_and_not_the_standing_around_it():
    rng = np.random.default_rng(0)
    squat = exercise("squat", 1)
    still = squat[:1].repeat(20, 0)
    heights = points(fit(np.concatenate([still, squat, still]), 500, rng))[:, 11, 1]
    assert np.ptp(heights[-130:]) == pytest.approx(np.ptp(points(squat)[:, 11, 1]), abs=0.03)


def test_a_stretch_of_a_long_take_is_taken_where_something_happens():
    rng = np.random.default_rng(0)
    take = np.concatenate([exercise("march", 1)[:1].repeat(1000, 0), exercise("march", 3)])
    assert all(np.ptp(fit(take, 100, rng)[:, m.THIGHS, 2]) > 0.5 for _ in range(20))


def test_a_raised_arm_comes_down_smoothly():
    parts = [exercise("wave", 2), idle(100, np.random.default_rng(0))]
    assert fastest(join(parts, 25)) < 0.2 < 0.9 < fastest(np.concatenate(parts))


def test_a_mirrored_motion_is_the_mirror_image(write_bvh):
    walk = retarget(read_bvh(write_bvh()), {})
    walk[:, m.LIFT, 0] = 0.5
    other_side = [0, *(np.arange(18) ^ 1) + 1]
    np.testing.assert_allclose(points(m.mirrored(walk)), points(walk)[:, other_side] * [-1, 1, 1], atol=1e-5)


@pytest.mark.parametrize(("mirror", "sides"), [(True, {0, 1}), (False, {1})])
def test_variation_changes_the_tempo_and_only_mirroring_the_side(mirror, sides):
    varied = [vary(exercise("wave", 2), np.random.default_rng(seed), mirror=mirror) for seed in range(12)]
    assert {int(points(motion)[:, 9:11, 1].mean(0).argmax()) for motion in varied} == sides
    assert len({len(motion) for motion in varied}) > 6


def test_a_hand_that_is_held_to_the_face_stays_there():
    drinking = exercise("march", 2)
    drinking[:, m.UPPER_ARMS], drinking[:, m.FOREARMS] = m.AHEAD, m.unit(np.array([-0.6, 0.6, -0.5]))
    for seed in range(10):
        joints = points(vary(drinking, np.random.default_rng(seed), mirror=False))
        assert np.linalg.norm(joints[:, 9] - joints[:, 0], axis=1).max() < 0.15
