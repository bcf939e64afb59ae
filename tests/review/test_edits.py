import random

import pytest

from actline.core.timeline import NOT_LOOKED_AT, Segment, Timeline
from actline.review.edits import Conflict, Edit, opened, reviewed_share, suggest


def suggested(start, end, label, confidence=None):
    return Segment(start, end, label, confidence=confidence, source="model")


def spans(timeline):
    return [(s.start, s.end, s.label + "?" * (s.source == "model")) for s in timeline]


def prediction(*parts):
    return Timeline(Segment(start, end, label, confidence=0.5) for start, end, label in parts)


def test_an_unlabelled_video_is_all_unreviewed_and_a_labelled_one_is_left_alone():
    assert spans(opened(Timeline([NOT_LOOKED_AT], duration=9), [""])) == [(0, 9, "background?")]
    assert spans(opened(Timeline([Segment(2, 3, "sit", "other")], duration=9), [""])) == [(2, 3, "sit")]
    assert spans(opened(Timeline([Segment(2, 3, "sit")], duration=9), [""])) == [(2, 3, "sit")]


def test_predictions_fill_only_the_time_that_nobody_has_reviewed():
    timeline = Timeline([suggested(0, 2, "old"), Segment(2, 4, "sit"), suggested(6, 10, "old")], duration=10)
    after = suggest(timeline, prediction((0, 7, "walk"), (7, 10, "run")))
    assert spans(after) == [(0, 2, "walk?"), (2, 4, "sit"), (6, 7, "walk?"), (7, 10, "run?")]
    assert reviewed_share(after) == pytest.approx(0.4)


def test_the_same_prediction_keeps_a_split_suggestion():
    timeline = Timeline([suggested(0, 2, "walk", 0.5), suggested(2, 5, "walk", 0.5)], duration=5)
    assert suggest(timeline, prediction((0, 5, "walk"))) == timeline


def test_an_edit_holds_when_new_predictions_arrived_before_it():
    refreshed = Timeline([suggested(0, 3, "run"), suggested(3, 6, "sit")])
    edit = Edit(remove=[suggested(2, 4, "walk")], add=[Segment(2, 4, "walk")])
    assert spans(edit.apply(refreshed)) == [(0, 2, "run?"), (2, 4, "walk"), (4, 6, "sit?")]


@pytest.mark.parametrize("old", [Segment(0, 2, "walk"), suggested(0, 2, "walk")])
def test_two_edits_of_one_segment_conflict(old):
    first = Edit(remove=[old], add=[Segment(0, 2, "run")]).apply(Timeline([old]))
    with pytest.raises(Conflict):
        Edit(remove=[old], add=[Segment(0, 2, "sit")]).apply(first)


@pytest.mark.parametrize("seed", range(20))
def test_labelled_and_suggested_time_always_tile_the_video(seed):
    rng, timeline, labelled = random.Random(seed), opened(Timeline([NOT_LOOKED_AT], duration=40), [""]), set()
    for _ in range(6):
        start, cut = rng.randrange(35), rng.randrange(1, 40)
        end = start + rng.randint(1, 5)
        labelled |= set(range(start, end))
        mine = Segment(start, end, "mine")
        guesses = timeline.where(lambda s: s.is_guess)
        timeline = Edit(remove=list(guesses), add=[mine, *guesses.subtract([mine])]).apply(timeline)
        timeline = suggest(timeline, prediction((0, cut, "a"), (cut, 40, "b")))
        offered = [(i, s.label) for s in timeline if s.source for i in range(int(s.start), int(s.end))]
        assert offered == [(i, "a" if i < cut else "b") for i in range(40) if i not in labelled]
