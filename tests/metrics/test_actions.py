import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score

import actline
from actline import Segment, Timeline


def timeline(*spans, duration=None):
    return Timeline([Segment(*span[:3], subject="".join(span[3:])) for span in spans], "v", duration)


def test_a_worked_table():
    truth = timeline((10, 20, "fall"), (100, 110, "fall"), (200, 220, "fall"), (300, 400, "sit"), duration=1800)
    predicted = timeline(
        (12, 20, "fall"), (196, 204, "fall"), (210, 214, "fall"), (500, 505, "fall"), (300, 400, "sit")
    )
    scores = actline.evaluate(truth, predicted, unlabelled="background").scores
    fall = scores.actions["fall"]
    assert (fall.precision, fall.recall, fall.f1) == pytest.approx((100 * 16 / 25, 100 * 16 / 40, 100 * 32 / 65))
    assert (fall.found, fall.missed, fall.false_alarms) == (2, 1, 1)
    assert (fall.found_per_hour, fall.missed_per_hour, fall.false_alarms_per_hour) == (4, 2, 2)
    assert (fall.onset_error, fall.duration_error) == (3, -37.5)
    assert [(m.kind, m.segment.start) for m in fall.mistakes] == [("missed", 100), ("false alarm", 500)]
    assert scores.macro_f1 == pytest.approx((100 * 32 / 65 + 100) / 2) and scores.failing == ["fall"]


@pytest.mark.parametrize("seed", range(5))
def test_kappa_and_f1_equal_scikit_learn_s(seed):
    rng = np.random.default_rng(seed)
    true = rng.choice(["background", "a", "b", "c"], 60).repeat(5)
    guessed = np.where(rng.random(100).repeat(3) < 0.3, rng.choice(["background", "a", "d"], 100).repeat(3), true)
    scores = actline.evaluate(Timeline.from_frames(true, 25), Timeline.from_frames(guessed, 25)).scores
    assert scores.kappa == pytest.approx(cohen_kappa_score(true, guessed))
    assert scores.macro_f1 == pytest.approx(100 * f1_score(true, guessed, labels=list("abcd"), average="macro"))
    assert scores.actions["a"].kappa == pytest.approx(cohen_kappa_score(true == "a", guessed == "a"))


@pytest.mark.parametrize(("tolerance", "expected"), [(1, (2, 1, 2)), (0.1, (0, 3, 4)), (5, (3, 0, 1))])
def test_point_events_are_paired_within_a_tolerance(tolerance, expected):
    truth = timeline(*((t, t, "peck") for t in (10, 20, 30)), (0, 5, "walk"), duration=60)
    predicted = timeline(*((t, t, "peck") for t in (10.5, 10.8, 19.2, 33)), (0, 5, "walk"))
    scores = actline.evaluate(truth, predicted, tolerance=tolerance).scores
    peck = scores.actions["peck"]
    assert (peck.found, peck.missed, peck.false_alarms) == expected
    assert peck.recall == pytest.approx(100 * expected[0] / 3) and scores.macro_f1 == 100


def test_unwatched_time_is_in_no_rate():
    truth = timeline((0, 10, "a"), (900, 3600, "unlabelled"), duration=3600)
    action = actline.evaluate(truth, timeline((0, 10, "a"), (50, 60, "a"), (1000, 1010, "a"))).scores.actions["a"]
    assert (action.false_alarms, action.false_alarms_per_hour) == (1, 4)


def test_overlapping_actions_are_each_scored_whole():
    scores = actline.evaluate(timeline((0, 10, "sit"), (2, 6, "eat")), timeline((0, 10, "sit"), (4, 6, "eat"))).scores
    assert [own.recall for own in scores.actions.values()] == [50, 100] and scores.accuracy == 90


def test_labels_are_renamed_on_both_sides(tmp_path):
    truth, predicted = timeline((0, 2, "Fall (BW)"), (2, 4, "Fall (SW)"), (4, 6, "Read")), timeline((0, 4, "falling"))
    names = {"Fall (BW)": "falling", "Fall (SW)": "falling", "Read": "background"}
    (tmp_path / "names.csv").write_text("old,new\n" + "\n".join(map(",".join, names.items())))
    for rename in (names, str(tmp_path / "names.csv")):
        assert actline.evaluate(truth, predicted, rename=rename).scores.accuracy == 100


@pytest.mark.parametrize(
    ("names", "accuracy"), [(("person 2", "person 1"), 100), (("ann", "bo"), 100), (("bo", "ann"), 0)]
)
def test_subjects_are_paired_by_name_or_else_in_the_best_way(names, accuracy):
    truth = timeline((0, 10, "walk", "ann"), (0, 10, "sit", "bo"))
    predicted = timeline((0, 10, "walk", names[0]), (0, 10, "sit", names[1]))
    assert actline.evaluate(truth, predicted).scores.accuracy == accuracy


def test_a_person_too_many_is_a_false_alarm():
    truth = timeline((0, 10, "walk", "ann"))
    action = actline.evaluate(truth, timeline((0, 10, "walk", "2"), (0, 3, "walk", "1"))).scores.actions["walk"]
    assert (action.found, action.false_alarms, action.mistakes[0].segment.subject) == (1, 1, "1 (extra)")


def test_results_show_in_a_notebook():
    truth = timeline((0, 10, "<b>"), (4, 6, "eat"))
    result = actline.evaluate(truth, truth)
    assert truth._repr_html_().count("<rect") == 2 and "&lt;b&gt;" in result._repr_html_()
    assert actline.to_pandas([truth])[["video", "label"]].to_numpy().tolist() == [["v", "<b>"], ["v", "eat"]]
    assert result.to_pandas()[["video", "f1"]].to_numpy().tolist() == [["v", 100], ["v", 100]]
