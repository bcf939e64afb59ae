"""Retraining from the page: what blocks it, what it says, and its versions."""

import json

import actline
from actline import Segment, Timeline

QUICK = {"epochs": 1, "encoder": "motion"}


def test_versions_can_be_switched_and_the_choice_lasts(videos, video_model, reviewing):
    with reviewing(videos, model=video_model, epochs=1) as page:
        assert page.trained()["state"] == "done"
        versions = page.get("status")["versions"]
        assert [(v["name"], v["current"]) for v in versions] == [("video", False), ("retrained-1", True)]
        page.post("version", number=0)
    with reviewing(videos, model=video_model) as page:
        assert page.get("status")["model"] == "video"


def test_what_changed_on_new_held_out_time_is_said(videos, video_model, make_video, reviewing):
    make_video(videos / "d.mp4", ["upright", "still", "sideways", "upright", "sideways", "upright"])
    with (videos / "labels.csv").open("a") as labels:
        labels.write("\nd,0,1,upright,D\nd,2,3,sideways,D\nd,3,4,upright,D\nd,4,5,sideways,D\nd,5,6,upright,D")
    with reviewing(videos, model=video_model, epochs=2) as page:
        assert "On 2 s of labelled time that a trial run held out, accuracy went from" in page.trained()["text"]


def test_deleted_damaged_and_left_out_videos_do_not_block_training(videos, reviewing, tmp_path):
    with reviewing(videos, **QUICK) as page:
        page.change("c", "upright", label="only in c")
        page.post("left-out", video="c")
        (videos / "b.mp4").unlink()
        job = page.trained()
    assert job["state"] == "done" and any(notice.startswith("b is left out") for notice in job["notices"])
    assert "only in c" not in actline.load(tmp_path / "videos-review/models/retrained-1").labels


def test_a_repaired_video_opens_and_an_edit_of_a_missing_one_is_not_refused(videos, reviewing):
    whole = (videos / "a.mp4").read_bytes()
    with reviewing(videos) as page:
        edit = {"add": [{"start": 1, "end": 2, "label": "late"}]}
        (videos / "a.mp4").write_text("damaged")
        assert page.get("media", video="a")["state"] == "failed"
        assert page.call("POST", "timeline", edit, video="a")[0] == 503
        (videos / "a.mp4").write_bytes(whole)
        assert page.get("media", video="a")["state"] != "failed"
        page.post("timeline", edit, video="a")
        assert (1, 2, "late") in page.spans("a")


def test_the_models_spelling_and_a_mapping_do_not_block_training(videos, video_model, reviewing, tmp_path):
    (videos / "labels.csv").write_text("video,start,end,label\na,0,1,Sideways\na,2,3,hop")
    (videos / "mapping.txt").write_text("0 background\n1 Sideways\n")
    with reviewing(videos, model=video_model, epochs=1) as page:
        page.predicted("b")
        assert "Sideways?" in [label for *_, label in page.spans("b")]
        assert page.trained()["state"] == "done"
    labels = actline.load(tmp_path / "videos-review/models/retrained-1").labels
    assert labels == ["background", "Sideways", "upright", "hop"]


def test_a_failure_names_a_video_and_a_time_and_lasts(videos, reviewing):
    with reviewing(videos, **QUICK) as page:
        page.change("a", "upright", label="Upright")
        job = page.trained()
    assert job["state"] == "failed" and "a at 0:02" in job["text"]
    with reviewing(videos) as page:
        assert page.get("status")["training"]["text"] == job["text"]


def test_being_killed_in_training_is_said_afterwards(videos, reviewing, tmp_path):
    manifest = tmp_path / "videos-review" / "review.json"
    with reviewing(videos, epochs=100_000, encoder="motion") as page:
        page.post("training")
        while not page.get("status")["training"]["text"].startswith("Training"):
            pass
        as_killed = manifest.read_bytes()
    assert json.loads(manifest.read_bytes())["training"]["state"] == "cancelled"
    manifest.write_bytes(as_killed)
    with reviewing(videos) as page:
        assert "stopped during training" in page.get("status")["training"]["text"]


def test_doubts_lead_to_videos_that_were_never_opened(videos, video_model, reviewing):
    (videos / "labels.csv").unlink()
    with reviewing(videos, model=video_model) as page:
        while page.get("status", video="a")["unpredicted"]:
            pass
        assert {doubt["video"] for doubt in page.get("doubts")} == {"a", "b", "c"}


def test_suggestions_by_name_are_offered_until_a_model_learns_from_those_accepted(videos, reviewing, monkeypatch):
    class Namer:
        def __init__(self, names, *_):
            self.names = names

        def predict(self, video):
            return Timeline(Segment(n, n + 1, name, "", 0.5, "model") for n, name in enumerate(self.names))

    monkeypatch.setattr("actline.segmentation.naming.Namer", Namer)
    (videos / "labels.csv").unlink()
    with reviewing(videos, **QUICK) as page:
        page.post("names", names="eat, read, sleep")
        page.predicted("a")
        assert page.spans("a") == [(0, 1, "eat?"), (1, 2, "read?"), (2, 3, "sleep?")]
        page.change("a", "eat")
        page.change("a", "read")
        assert page.trained()["state"] == "done"
        page.predicted("a")
        assert page.get("status")["model"] == "retrained-1" and page.spans("a")[2][2] in ("eat?", "read?")


def test_a_model_from_nothing_goes_on_until_a_new_action_appears(videos, reviewing, tmp_path):
    def has_gone_on(number):
        assert page.trained()["state"] == "done"
        return not actline.load(tmp_path / f"videos-review/models/retrained-{number}").model.trust.accuracies

    with reviewing(videos, **QUICK) as page:
        page.change("a", "upright", source="model")
        assert not has_gone_on(1)
        page.change("b", "upright", end=0.8)
        assert has_gone_on(2)
        page.change("b", "upright", label="hop")
        assert not has_gone_on(3)


def test_the_ready_made_model_keeps_its_names_whatever_the_labels_call_them(videos, reviewing, tmp_path, monkeypatch):
    monkeypatch.setattr("actline.segmentation.training.in_their_words", lambda *_: {"falling": "upright"})
    with reviewing(videos, model="daily-living", epochs=1) as page:
        assert page.trained()["state"] == "done"
    assert {"falling", "upright"} <= set(actline.load(tmp_path / "videos-review/models/retrained-1").labels)
