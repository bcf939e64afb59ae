"""What the default recipe reads off the labels, the excerpts that it draws, and where it places boundaries."""

import numpy as np
import pytest
import torch

from actline.segmentation.adapting import adapted, order_information
from actline.segmentation.decoding import boundaries
from actline.segmentation.excerpts import Excerpts
from actline.segmentation.heads import Head
from actline.segmentation.lengths import Lengths
from actline.segmentation.pool import Example, Pool
from actline.segmentation.rows import RowMaker
from actline.segmentation.settings import Recipe

ROUTINE = [np.tile([1, 2, 3, 4], 5).repeat(16)] * 4
ANY_ORDER = [np.random.default_rng(seed).integers(1, 5, 40).repeat(16) for seed in range(4)]
HEAD = Head(["background", *"abcd"])
PLAIN = {"stretch": 0, "cuts": 0, "blend": 0, "drift": 0, "feature_dropout": 0, "excerpt": 50}


def test_a_routine_is_kept_and_blended_and_any_other_order_is_cut_up():
    assert order_information(ROUTINE, 5, 0) > 0.9 and order_information(ANY_ORDER, 5, 0) < 0.05
    routine, free = (adapted(Recipe(), [Lengths(videos, HEAD)]) for videos in (ROUTINE, ANY_ORDER))
    assert (routine.stride, routine.cuts, routine.blend) == (2, 0.002, 0.045)
    assert (free.cuts, free.blend) == pytest.approx((0.05, 0.01), abs=0.005)


def test_plenty_of_labels_are_spoiled_less():
    few, plenty = (adapted(Recipe(), [Lengths(ANY_ORDER * times, HEAD)]) for times in (1, 8))
    assert (few.drift, few.feature_dropout) == (0.45, 0.25)
    assert (plenty.drift, plenty.feature_dropout, plenty.cuts) == (0.1, 0.1, 0.002)


def test_what_the_user_chose_stays():
    recipe = adapted(Recipe(stride=7, blend=0), [Lengths(ROUTINE, HEAD)])
    assert (recipe.stride, recipe.blend, recipe.cuts) == (7, 0, 0.002)


def draw(labels, brief=(), **settings):
    """Draws 40 excerpts of a video whose two features are each frame's number and its label."""
    values = np.column_stack([np.arange(len(labels)), labels]).astype(np.float32)
    pool = Pool([Example(lambda: values, labels[:, None])], RowMaker(features=2, stride=1, standardise=False), step=1)
    excerpts = Excerpts(pool, Recipe(**PLAIN | settings), brief)
    torch.manual_seed(0)
    rows, drawn, _ = excerpts.draw(excerpts.parts[:1] * 40, np.random.default_rng(0))
    return rows[..., 0].numpy(), rows[..., 1].numpy(), drawn.numpy().reshape(40, 50)


def test_a_plain_excerpt_is_consecutive_rows_with_their_labels():
    frames, shown, labels = draw(ROUTINE[0])
    assert (np.diff(frames) == 1).all() and (shown == labels).all()
    assert (frames.min(), frames.max()) == (0, 319)


def test_stretching_changes_the_speed_and_cuts_jump():
    speeds = np.diff(draw(ROUTINE[0], stretch=0.35)[0]).mean(1)
    assert np.exp(-0.4) < speeds.min() < 0.8 and 1.25 < speeds.max() < np.exp(0.4)
    assert (np.diff(draw(ROUTINE[0], cuts=0.1)[0]) != 1).mean() == pytest.approx(0.1, abs=0.03)


def test_blending_spoils_features_and_keeps_labels():
    _, shown, labels = draw(ROUTINE[0], blend=0.03)
    assert 0.05 < (shown != labels).mean() < 0.25 and (labels == draw(ROUTINE[0])[2]).all()


def test_a_brief_rare_segment_is_planted_among_other_neighbours():
    video = np.repeat([1, 3, 2, 1, 2], [3000, 4, 3000, 3000, 3000])
    _, shown, labels = draw(video, Lengths([video], HEAD).brief())
    assert (shown == labels).all() and 5 <= (labels == 3).any(1).sum() <= 16


def test_a_boundary_lies_where_the_two_labels_cross():
    log_probabilities = np.array([[0, -3], [0, -1], [-3, 0], [-1, 0], [0, -1]], np.float32)
    found = boundaries(log_probabilities, np.array([0, 0, 1, 1, 0]), np.array([2, 4]))
    assert found == pytest.approx([1.75, 4], abs=1e-4)
