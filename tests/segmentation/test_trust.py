import numpy as np
import pytest

import actline
from actline.formats.arrays import write_facts
from actline.segmentation.trial import _fit_line, hold_out
from actline.segmentation.trust import Trust

LABELS = ["cut", "pour", "stir"]


def make_views(folder, people=6):
    """Writes features whose first view tells the label, and whose second is noise that a network can learn by heart."""
    rng, rows = np.random.default_rng(0), ["video,start,end,label,person"]
    folder.mkdir()
    for person in range(people):
        order = np.concatenate([rng.permutation(3) for _ in range(3)])
        truth = order.repeat(20)
        telling = np.eye(6)[truth] + 0.5 * rng.standard_normal((len(truth), 6))
        noise = rng.standard_normal((len(order), 30)).repeat(20, 0)
        np.save(folder / f"v{person}.npy", np.hstack([telling, noise]).astype(np.float32))
        write_facts(folder / f"v{person}.npy", {"encoder": "a@1+b@1", "rate": 10, "duration": 18, "views": [6, 30]})
        rows += [f"v{person},{2 * i},{2 * i + 2},{LABELS[x]},P{person}" for i, x in enumerate(order)]
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def test_a_view_of_noise_gets_little_weight_and_does_no_harm(tmp_path, run):
    data = make_views(tmp_path / "data", people=7)
    flags = ["--group", "person", "--split", 1, "--epochs", 15, "--levels", 3]
    status, _, said = run("train", data, "--out", tmp_path / "model", *flags)
    assert status == 0
    assert "held-out training videos: a@1" in said
    model = actline.load(tmp_path / "model")
    assert model.model.trust.weights[1] < 0.25
    assert actline.evaluate(data, [model.predict(data / "v0.npy")]).scores.accuracy > 90


@pytest.mark.parametrize(
    ("groups", "held"),
    [("aabbcc", "001100"), ("ab", "01"), ("a", "0"), ("abcdef", "010010")],
)
def test_whole_groups_are_held_out_and_never_all(groups, held):
    assert hold_out(list(groups), 0.33) == [flag == "1" for flag in held]


def test_a_model_that_is_too_sure_is_corrected():
    trust = Trust([1], *_fit_line(np.full(200, 0.97), np.tile([1, 1, 1, 0, 0], 40), np.ones(200)))
    assert trust.chance(0.97) == pytest.approx(0.6, abs=0.05)


def test_confidence_is_never_raised():
    assert Trust([1], 2, 1).chance(0.7) == 0.7


def test_side_by_side_gives_the_weights_of_one_after_another(tmp_path, monkeypatch):
    data = make_views(tmp_path / "data", people=2)
    for cores in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        actline.train(data, tmp_path / cores, epochs=20, levels=2, width=8)
    assert len({(tmp_path / cores / "model.safetensors").read_bytes() for cores in "12"}) == 1
