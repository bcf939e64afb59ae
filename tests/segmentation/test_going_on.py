"""`train --from`: a model that goes on learning keeps what it knew."""

import shutil

import numpy as np
import pytest

import actline
from actline.core.errors import ActlineError
from actline.segmentation.trial import _choose_lift

OLD = list("abcdef")


def write(folder, labels, videos, seed):
    """Writes feature files in which each label has its own feature, at ten frames a second."""
    rng, rows = np.random.default_rng(seed), ["video,start,end,label"]
    folder.mkdir()
    for name in (f"{folder.name}{number}" for number in range(videos)):
        order = np.concatenate([rng.permutation(labels) for _ in range(2)])
        truth = np.repeat(["abcdefg".index(label) for label in order], 20)
        np.save(folder / f"{name}.npy", (2 * np.eye(10)[truth] + rng.normal(0, 0.5, (len(truth), 10))).astype("f4"))
        rows += [f"{name},{2 * place},{2 * place + 2},{label}" for place, label in enumerate(order)]
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def accuracy(model, folder):
    predicted = actline.predict(model, sorted(folder.glob("*.npy")), fps=10)
    return actline.evaluate(folder / "labels.csv", predicted).scores.accuracy


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parent")
    actline.train(write(folder / "first", OLD, 4, 0), folder / "model", fps=10, epochs=25, levels=3)
    shutil.rmtree(folder / "first")
    return folder / "model"


@pytest.mark.parametrize("has_memory", [True, False])
def test_it_learns_a_new_label_and_forgets_none_without_its_first_data(has_memory, parent, tmp_path, run):
    parent = shutil.copytree(
        parent, tmp_path / "parent", ignore=None if has_memory else shutil.ignore_patterns("memo*")
    )
    new = write(tmp_path / "new", ["a", "g"], 1, 1)
    assert run("train", new, "--fps", 10, "--from", parent, "--out", tmp_path / "child")[0] == 0
    old_kinds, all_kinds = write(tmp_path / "old", OLD, 3, 2), write(tmp_path / "all", [*OLD, "g"], 3, 3)
    assert accuracy(tmp_path / "child", old_kinds) >= accuracy(parent, old_kinds) - 2 > 90
    assert accuracy(tmp_path / "child", all_kinds) > 93


def test_a_grandchild_remembers_too_and_labels_can_be_renamed(parent, tmp_path):
    actline.train(write(tmp_path / "second", ["a", "g"], 1, 1), tmp_path / "child", fps=10, from_=parent)
    third = write(tmp_path / "third", ["b", "c"], 1, 2)
    model = actline.train(third, tmp_path / "grandchild", fps=10, from_=tmp_path / "child", rename=["f=e"])
    assert model.labels == [*"abcdeg"]
    assert accuracy(model, write(tmp_path / "test", model.labels, 3, 3)) > 93


def test_the_shape_of_the_network_cannot_change(parent, tmp_path):
    with pytest.raises(ActlineError, match="--from keeps the model's width"):
        actline.train(write(tmp_path / "new", OLD, 1, 1), tmp_path / "child", fps=10, from_=parent, width=8)


def test_a_model_of_few_labels_doubts_a_segment_far_longer_than_any_it_knows(tmp_path):
    model = actline.train(write(tmp_path / "few", ["a", "b"], 2, 0), tmp_path / "model", fps=10, epochs=10, levels=3)
    np.save(tmp_path / "long.npy", 2 * np.eye(10, dtype="f4")[np.repeat([1, 0], [20, 170])])
    usual, long = model.predict(tmp_path / "long.npy", fps=10)
    assert usual.confidence > 0.7 and long.confidence < 0.4


def test_a_rare_label_is_lifted_only_on_much_evidence():
    truth = np.tile(np.repeat([0, 1], [9, 1]), 200)
    beliefs = np.log(np.where(truth[:, None], [0.6, 0.4], [0.99, 0.01]))
    assert _choose_lift(beliefs, truth, truth) == pytest.approx([0, 0.3 * np.log(9)], abs=0.01)
    assert not _choose_lift(beliefs[:500], truth[:500], truth).any()
