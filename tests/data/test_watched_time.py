"""Labelled time, time that was watched and in which nothing happens, and time that nobody has looked at."""

import json

import numpy as np
import pytest

import actline
from actline import ActlineError, Segment, Timeline
from actline.data.coverage import settle_unlabelled
from actline.formats import WRITERS

FIRST_MINUTE = [(0, 14, "walk"), (15, 30, "sit"), (30, 45, "walk"), (45, 60, "sit")]


@pytest.fixture
def data(tmp_path):
    """Writes feature files of ten minutes, and their labels."""

    def write(labels, header="video,start,end,label"):
        for seed, name in enumerate("abc"):
            np.save(tmp_path / f"{name}.npy", np.random.default_rng(seed).random((600, 4), np.float32))
        rows = [",".join(map(str, (name, *row))) for name, own in labels.items() for row in own]
        (tmp_path / "labels.csv").write_text("\n".join([header, *rows]))
        return tmp_path

    return write


def times(folder, **flags):
    facts = actline.inspect(folder, fps=1, layout="frames-first", **flags)
    return {label: found["time"] for label, found in facts["labels"].items()} | {
        "unseen": facts.get("not_looked_at", 0)
    }


@pytest.mark.parametrize(
    "labels",
    [
        FIRST_MINUTE,
        [(0, 60, "walk")],
        [(2, 4, "cough"), (20, 21, "sneeze"), (33, 35, "cough"), (50, 52, "cough")],
        [(300 + 5 * i, 305 + 5 * i, "ab"[i % 2]) for i in range(12)],
        [(20 * i, 20 * i + 20, "ab"[i % 2]) for i in range(20)],
    ],
    ids=["dense", "one long label", "scattered", "an excerpt in the middle", "two thirds"],
)
def test_labels_that_stop_early_ask(labels, data, run):
    folder = data({"a": labels, "b": labels})
    for command in (["train", "--out", folder / "model"], ["crossval"], ["inspect"]):
        status, _, message = run(command[0], folder, *command[1:], "--fps", 1)
        assert status == 1 and "--unlabelled ignore" in message and "--unlabelled background" in message


@pytest.mark.parametrize(
    "labels",
    [
        [(1, 3, "fall")],
        [(20, 22, "fall"), (40, 42, "fall")],
        [(10 * i, 10 * i + 2, "fall") for i in range(1, 10)],
        [(100, 102, "falling"), (102, 130, "lying"), (130, 135, "getting up")],
        [*FIRST_MINUTE, (60, 600, "background")],
        [*FIRST_MINUTE, (60, 600, "unlabelled")],
    ],
)
def test_sparse_events_and_labels_that_say_which_do_not_ask(labels, data):
    assert sum(times(data({"a": labels, "b": labels})).values()) == 1200


def test_the_two_answers(data):
    folder = data({"a": FIRST_MINUTE})
    assert times(folder, unlabelled="ignore") == {"background": 1, "sit": 30, "walk": 29, "unseen": 540}
    assert times(folder, unlabelled="background") == {"background": 541, "sit": 30, "walk": 29, "unseen": 0}


def test_ignoring_leaves_out_the_time_between_excerpts(data):
    later = [(start + 300, end + 300, label) for start, end, label in FIRST_MINUTE]
    assert times(data({"a": FIRST_MINUTE + later}), unlabelled="ignore")["background"] == 2


def test_unseen_time_is_not_a_class(data):
    folder = data({"a": [(0, 30, "walk"), (30, 60, "sit"), (60, 600, "Unlabeled")]})
    assert actline.train(folder, folder / "model", fps=1, epochs=1).labels == ["sit", "walk"]


@pytest.mark.parametrize("row", [("", "", "background"), (0, 0, "Background"), (0, 600, "BACKGROUND")])
def test_a_row_of_background_says_that_a_video_was_watched(row, data):
    assert times(data({"a": [(9, 11, "fall")], "b": [row]})) == {"background": 1198, "fall": 2, "unseen": 0}


def test_all_videos_can_be_declared_watched(data):
    folder = data({"a": [(9, 11, "fall")]})
    assert (times(folder)["background"], times(folder, all_watched=True)["background"]) == (598, 1798)


def test_a_video_with_labels_on_another_track_is_watched(data):
    labels = {"a": [(1, 3, "fall", "events")], "b": [(0, 600, "sit", "posture")]}
    folder = data(labels, "video,start,end,label,track")
    assert times(folder, track="events") == {"background": 1198, "fall": 2, "unseen": 0}


def test_a_video_with_only_guesses_on_another_track_is_not(data):
    labels = {"a": [(1, 3, "fall", "events", "")], "b": [(0, 600, "sit", "posture", "model")]}
    assert times(data(labels, "video,start,end,label,track,source"), track="events")["background"] == 598


@pytest.mark.parametrize("format", sorted(WRITERS))
def test_every_format_keeps_the_three_apart(format, data):
    folder = data({})
    some = Timeline([Segment(10, 20, "fall"), Segment(100, 600, "unlabelled")], "a")
    nothing = Timeline([], "b", duration=600)
    for timeline in (some, nothing):
        actline.write_annotations(timeline, folder / "l" / f"{timeline.video}{WRITERS[format].suffix}", format, fps=1)
    assert times(folder, labels=folder / "l") == {"background": 690, "fall": 10, "unseen": 500}


def test_an_elan_file_that_nobody_has_filled_in_is_not_watched(data):
    folder = data({})
    actline.write_annotations(Timeline([Segment(10, 20, "fall")], "a"), folder / "l" / "a.eaf")
    (folder / "l" / "b.eaf").write_text('<ANNOTATION_DOCUMENT><HEADER/><TIER TIER_ID="x"/></ANNOTATION_DOCUMENT>')
    assert actline.inspect(folder, labels=folder / "l", fps=1)["unlabelled"] == ["b", "c"]


@pytest.mark.parametrize("format", sorted(WRITERS))
def test_predictions_never_pass_as_labels(format, video_model, video_data, tmp_path, run):
    actline.predict(video_model, video_data, tmp_path / "out", format=format)
    status, _, message = run("train", video_data, "--labels", tmp_path / "out", "--out", tmp_path / "model")
    assert status == 1 and "only a model's predictions" in message
    facts = actline.inspect(tmp_path / "out")
    assert facts["labels"] == {} and {"sideways", "upright"} <= facts["predictions"].keys()


def test_predictions_without_a_source_are_known_by_their_confidence(data):
    folder = data({"a": [(0, 600, "sit", 0.9731)]}, "video,start,end,label,confidence")
    with pytest.raises(ActlineError, match="only a model's predictions"):
        times(folder)


def test_clearing_the_source_accepts_predictions(data):
    assert times(data({"a": [(0, 600, "sit", 0.9731, "")]}, "video,start,end,label,confidence,source"))["sit"] == 600


def test_subtitles_show_that_they_are_guesses(tmp_path):
    guess = Timeline([Segment(0, 1, "fall", source="model"), Segment(1, 2, "sit")])
    actline.write_annotations(guess, tmp_path / "a.vtt")
    assert (tmp_path / "a.vtt").read_text().splitlines()[4::4] == ["fall (predicted)", "sit"]


class TestScoring:
    @pytest.fixture
    def score(self, tmp_path, run):
        def score(truth, predicted, *flags, header="video,start,end,label"):
            for name, rows in (("truth", truth), ("predicted", predicted)):
                (tmp_path / f"{name}.csv").write_text("\n".join([header, *rows]))
            status, printed, notes = run(
                "evaluate", tmp_path / "truth.csv", tmp_path / "predicted.csv", "--json", *flags
            )
            return notes if status else json.loads(printed)

        return score

    def test_false_alarms_after_the_last_event_and_in_quiet_videos_count(self, score):
        falls = [f"a,{10 * i},{10 * i + 2},fall" for i in range(1, 10)]
        alarms = ["a,5,6,fall", "a,200,202,fall", "a,300,302,fall", "b,1,3,fall", "b,7,9,fall"]
        assert score([*falls, "b,,,background"], falls + alarms)["f1@50"] == pytest.approx(78.26, abs=0.01)
        assert score(falls, falls + alarms, "--all-watched")["f1@50"] == pytest.approx(78.26, abs=0.01)

    def test_truth_that_stops_early_asks(self, score):
        truth, predicted = ["a,0,30,walk", "a,30,60,sit"], ["a,0,30,walk", "a,30,600,sit"]
        assert "--unlabelled" in score(truth, predicted)
        assert score(truth, predicted, "--unlabelled", "ignore")["f1@50"] == 100
        assert score(truth, predicted, "--unlabelled", "background")["accuracy"] == 10

    def test_each_track_is_scored_against_its_own(self, score):
        truth, header = ["v,0,5,eat,ann", "v,5,10,read,bo"], "video,start,end,label,track"
        swapped = score(truth, ["v,0,5,eat,bo", "v,5,10,read,ann"], header=header)
        assert (swapped["f1@50"], swapped["accuracy"]) == (0, 0)
        together = ["v,0,5,eat,ann", "v,0,10,read,bo"]
        assert score(together, together, header=header)["f1@50"] == 100
        assert "name them alike" in score(truth, ["v,0,5,eat,1", "v,5,10,read,2"], header=header)

    def test_labels_that_are_not_the_truths_are_a_mistake(self, score):
        assert "share none" in score(["v,0,5,walk"], ["v,0,5,0"])
        assert "Spell them alike" in score(["v,0,5,walk", "v,5,9,sit"], ["v,0,5,Walk", "v,5,9,sit"])

    @pytest.mark.parametrize("format", ["csv", "elan", "vtt"])
    def test_evaluate_agrees_with_crossval(self, format, video_data, tmp_path):
        (fold,) = actline.crossval(video_data, out=tmp_path, split=2, epochs=3).folds.values()
        actline.predict(tmp_path / "fold2", video_data / "b.mp4", tmp_path / "out", format=format)
        for truth in (video_data, video_data / "labels.csv"):
            scores = actline.evaluate(truth, tmp_path / "out").scores
            assert scores.headline() == pytest.approx(fold.scores.headline(), abs=0.05)


def test_one_of_many_recordings_that_stops_a_little_early_is_cut_without_a_question():
    def labelled(until):
        return Timeline([Segment(start, start + 5, "ab"[start % 2]) for start in range(0, until, 5)], duration=100)

    timelines = {f"v{number}": labelled(90) for number in range(10)}
    assert settle_unlabelled(timelines | {"short": labelled(75)}, None)["short"][-1] == Segment(75, 100, "unlabelled")
    with pytest.raises(ActlineError, match="only a part of short"):
        settle_unlabelled(timelines | {"short": labelled(50)}, None)
