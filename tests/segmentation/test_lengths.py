import numpy as np
import pytest

import actline
from actline.segmentation.heads import Head
from actline.segmentation.lengths import Lengths

RATE = 15
NAMES = ["background", "a", "b", "c", "fall"]


def frames(*parts):
    """Takes pairs of a label and its seconds."""
    return np.repeat([NAMES.index(label) for label, _ in parts], [round(seconds * RATE) for _, seconds in parts])


def long_actions(order):
    return [(label, 60) for label in order]


LAPS = [("a", 30), ("background", 1)] * 15
FALLS = [*long_actions("abcb"), ("fall", 2), *long_actions("acab"), ("fall", 2), *long_actions("cbac")]
INTERRUPTED = [*long_actions("abc"), ("a", 2), *long_actions("cab"), ("c", 2), *long_actions("bacb")]


@pytest.mark.parametrize(
    ("parts", "stride"),
    [
        (long_actions("abcabc"), 112),
        (LAPS, 4),
        (FALLS, 6),
        (INTERRUPTED, 6),
        ([*long_actions("abc"), ("fall", 0.2), *long_actions("abc")], 1),
        ([part for label in "abcabc" for part in ((label, 60), ("background", 0.1))], 112),
        ([("background", 60)], 1),
    ],
    ids=["long", "laps", "rare falls", "brief runs of long actions", "one blink", "slips in typing", "no action"],
)
def test_the_stride_keeps_what_the_labels_show(parts, stride):
    assert Lengths([frames(*parts)], Head(NAMES)).stride() == stride


@pytest.mark.parametrize(
    ("trained", "tested"),
    [
        (LAPS, LAPS),
        (FALLS, [*long_actions("bc"), ("fall", 2), *long_actions("ca")]),
        (INTERRUPTED, [*long_actions("ab"), ("a", 2), *long_actions("bc")]),
    ],
    ids=["laps", "rare falls", "brief runs of long actions"],
)
def test_brief_things_are_predicted_among_other_neighbours(trained, tested, tmp_path):
    rng = np.random.default_rng(0)

    def features(labels):
        return (np.eye(16)[labels] + 0.1 * rng.standard_normal((len(labels), 16))).astype(np.float32)

    np.save(tmp_path / "v.npy", features(frames(*trained)))
    truth = actline.Timeline.from_frames(np.take(NAMES, frames(*trained)), RATE, "v")
    actline.write_annotations(truth, tmp_path / "labels.csv")
    model = actline.train(tmp_path, tmp_path / "model", fps=RATE, epochs=60)
    assert [segment.label for segment in model.predict(features(frames(*tested)))] == [label for label, _ in tested]
