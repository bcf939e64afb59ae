import pytest

import actline
from actline import Segment, Timeline, metrics


def frames(text):
    return Timeline.from_frames(["background" if letter == "." else letter for letter in text])


@pytest.mark.parametrize(
    ("truth", "predicted", "expected"),
    [
        ("AAAB", "AAAB", (100, 100, 100, 100, 100)),
        ("....", "....", (100, 100, 100, 100, 100)),
        ("....", ".AA.", (0, 0, 0, 0, 50)),
        ("AAAA", "....", (0, 0, 0, 0, 0)),
        ("AAAA", "AA..", (100, 100, 100, 100, 50)),
        ("AAAAAAAA", "AA......", (100, 100, 0, 100, 25)),
        ("AAAAA", "AA.AA", (200 / 3, 200 / 3, 0, 50, 80)),
        ("AABB", "BBAA", (0, 0, 0, 0, 0)),
        ("AA..BBCC", "AA..CCCC", (80, 80, 80, 200 / 3, 75)),
    ],
)
def test_worked_cases(truth, predicted, expected):
    scores = metrics.score([metrics.count(frames(truth), frames(predicted))])
    assert tuple(scores.headline().values())[:5] == pytest.approx(expected)


def test_f1_and_accuracy_are_pooled_and_edit_is_averaged():
    scores = metrics.score(
        [metrics.count(frames("ABABAB"), frames("ABABAB")), metrics.count(frames("AA"), frames("BB"))]
    )
    assert (scores.f1[50], scores.edit, scores.accuracy) == pytest.approx((600 / 7, 50, 75))
    assert (scores.classes["A"].precision, scores.classes["A"].recall, scores.confusion["A", "B"]) == (100, 60, 2)


def test_seconds_are_scored_exactly_over_the_whole_recording():
    truth, predicted = [Segment(0.5, 2, "a")], Timeline([Segment(0.75, 10, "a")])
    assert metrics.score([metrics.count(Timeline(truth, duration=2), predicted)]).accuracy == 87.5
    assert metrics.score([metrics.count(Timeline(truth), predicted)]).accuracy == 17.5


def test_time_that_nobody_looked_at_is_cut_out_of_the_prediction():
    truth = Timeline([Segment(0, 1, "a"), Segment(1, 9, "unlabelled")], duration=10)
    scores = metrics.score([metrics.count(truth, Timeline([Segment(0, 8, "a")]))])
    assert (scores.accuracy, scores.f1[50], scores.edit) == (100, 100, 100)


def test_other_labels_can_be_background():
    assert metrics.score([metrics.count(frames("SSAA"), frames("..AA"), {"S"})]).f1[50] == 100


def test_a_models_unchecked_guess_is_not_truth():
    truth = Timeline([Segment(0, 1, "a"), Segment(1, 2, "b", source="model")])
    scores = metrics.score([metrics.count(truth, Timeline([Segment(0, 1, "c"), Segment(1, 2, "b")]))])
    assert (scores.accuracy, scores.f1[10]) == (0, 0)


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        (1, (85.7143, 80.0000, 66.4286, 76.9280, 75.9056)),
        (2, (85.1986, 83.7545, 69.3141, 79.4841, 76.8305)),
        (3, (89.1386, 89.1386, 82.3970, 84.6763, 81.2134)),
        (4, (90.8397, 89.3130, 74.0458, 86.3073, 77.0984)),
    ],
)
def test_gtea_scores_as_the_reference_does(shared, split, expected):
    gtea = shared / "scoring" / "gtea"
    scores = actline.evaluate(gtea, gtea / "predictions" / f"split_{split}", split=split).scores
    assert tuple(round(value, 4) for value in scores.headline().values())[:5] == expected
