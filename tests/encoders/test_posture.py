import numpy as np
import pytest

from actline.encoders.posture import Describer
from actline.encoders.registry import load_encoder
from actline.pose.body import nobody

EXTENT = np.array([4 / 3, 1])
OTHER_SIDE = [0, *(np.arange(16) ^ 1) + 1]


@pytest.fixture
def walker():
    rng = np.random.default_rng(0)
    joints = np.tile(rng.uniform([0.3, 0.2, 0.3], [0.5, 0.8, 1], (17, 3)), (30, 1, 1))
    joints[..., :2] += rng.normal(0.005, 0.005, (30, 17, 2)).cumsum(0) * [1, 0.2]
    return joints


def rows(joints):
    describer = Describer(12)
    return np.array([describer.describe(one, EXTENT) for one in joints])


def test_swapped_sides_change_nothing(walker):
    swapped = walker.copy()
    swapped[::3] = walker[::3, OTHER_SIDE]
    np.testing.assert_allclose(rows(swapped), rows(walker), atol=1e-5)


def test_a_lost_person_keeps_their_pose_and_stops_moving(walker):
    described = rows([nobody(), *walker, *[nobody()] * 200])
    assert not described[0, :-2].any()
    np.testing.assert_array_equal(described[-1, :70], described[30, :70])
    assert described[30, 70:-2].any() and not described[-1, 70:-2].any()
    assert described[[30, -1], -2:].tolist() == [[0, 0], [1, 1]]


def test_a_doubtful_pose_counts_only_where_the_person_was(walker):
    doubtful = walker[-1] * [1, 1, 0.3]
    elsewhere = doubtful + np.array([1.5, 0, 0])
    assert rows([doubtful, walker[-1], elsewhere, doubtful])[:, -2].tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("kept", [[0], [5], [5, 6, 11], list(range(11))])
def test_a_few_joints_give_ordinary_numbers(walker, kept):
    walker[:, ~np.isin(range(17), kept)] = 0
    assert np.abs(rows(walker)).max() < 4


def test_each_version_keeps_the_size_of_its_pictures():
    assert [load_encoder(name).short_side for name in ("posture@1", "posture@2", "posture")] == [720, 480, 480]
