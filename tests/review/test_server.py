import json
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

import actline
from actline.core.errors import ActlineError
from actline.formats import read_annotations
from actline.review.server import serving


def call(address, path, method="GET", body=None, **headers):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc)
    connection.request(method, path if path.startswith("/") else parts.path + path, body and json.dumps(body), headers)
    with connection.getresponse() as response:
        data = response.read()
    connection.close()
    return response.status, json.loads(data) if response.getheader("Content-Type") == "application/json" else data


def segments(address, video):
    return call(address, f"api/timeline?video={video}")[1]["segments"]


def relabel(address, video, label):
    first = segments(address, video)[0]
    return call(address, f"api/timeline?video={video}", "POST", {"remove": [first], "add": [first | {"label": label}]})


def trained(address):
    call(address, "api/training", "POST")
    while (job := call(address, "api/status")[1]["training"])["state"] == "running":
        time.sleep(0.05)
    return job


def test_answers_only_its_own_page_on_loopback(videos):
    with serving(videos, port=0) as address:
        assert urlsplit(address).hostname == "127.0.0.1"
        assert call(address, "api/status", Host="localhost:9000", Origin="http://localhost:9000")[0] == 200
        assert call(address, "api/status", Host="rebound.example")[0] == 403
        assert call(address, "/api/status")[0] == call(address, "/")[0] == 403
        edit = {"add": [{"start": 1, "end": 2, "label": "x"}]}
        for origin in "http://site.example", "null", "http://127.0.0.1:1":
            assert call(address, "api/timeline?video=a", "POST", edit, Origin=origin)[0] == 403
        assert [s["label"] for s in segments(address, "a")] == ["sideways", "upright"]


def test_serves_only_the_chosen_video(videos):
    with serving(videos / "a.mp4", port=0) as address:
        while call(address, "api/media?video=a")[1]["state"] == "running":
            pass
        assert call(address, "api/video?video=a", Range="bytes=4-7") == (206, b"ftyp")
        assert len(segments(address, "a")) == 2
        for path in "api/video?video=b", "api/video?video=../videos/b", "../store.py", "..%2Fstore.py", "labels.csv":
            assert call(address, path)[0] == 404


@pytest.mark.parametrize("fault", [{"end": 0}, {"label": " "}, {"start": "soon"}, {"end": float("nan")}])
def test_a_bad_edit_changes_nothing(videos, fault):
    with serving(videos, port=0) as address:
        edit = {"add": [{"start": 1, "end": 2, "label": "x"} | fault]}
        assert call(address, "api/timeline?video=a", "POST", edit)[0] == 400
        assert len(segments(address, "a")) == 2


def test_tracks_overlaps_points_and_groups_survive_and_the_original_is_untouched(videos, tmp_path, run):
    rows = ["0,2,walk,body", "1,2.5,read,body", "1.25,1.25,cough,voice", "0.5,1,=talk,voice"]
    original = "video,start,end,label,track,person\n" + "".join(f"a,{row},P1\n" for row in rows)
    (videos / "labels.csv").write_text(original)
    with serving(videos, port=0, epochs=1, encoder="motion") as address:
        assert relabel(address, "a", "run")[0] == 200
        assert trained(address)["state"] == "done"
    assert (videos / "labels.csv").read_text() == original
    assert run("convert", tmp_path / "videos-review" / "labels", tmp_path / "out.csv")[0] == 0
    (timeline,) = read_annotations(tmp_path / "out.csv")
    assert timeline.groups == {"person": "P1"}
    assert [(s.start, s.end, s.label, s.track) for s in timeline] == [
        (0, 2, "run", "body"),
        (0.5, 1, "=talk", "voice"),
        (1, 2.5, "read", "body"),
        (1.25, 1.25, "cough", "voice"),
    ]


def test_a_changed_labels_file_is_followed_but_never_replaces_edits(videos, caplog):
    with serving(videos, port=0) as address:
        relabel(address, "a", "mine")
    (videos / "labels.csv").write_text("video,start_frame,end_frame,label\na,0,25,theirs\nb,25,50,theirs\n")
    with serving(videos, port=0) as address:
        assert segments(address, "a")[0]["label"] == "mine"
        assert [(s["start"], s["end"], s["label"]) for s in segments(address, "b")] == [(1, 2, "theirs")]
    assert "The labels of a differ" in caplog.text


def test_suggestions_are_never_learned_and_the_first_model_is_kept(videos, video_model, tmp_path):
    (videos / "labels.csv").unlink()
    before = {path: path.read_bytes() for path in video_model.iterdir()}
    with serving(videos, model=video_model, port=0, epochs=2) as address:
        for video in "ab":
            while call(address, f"api/status?video={video}")[1]["prediction"]["state"] != "done":
                time.sleep(0.05)
        assert {(s["source"]) for s in segments(address, "a")} == {"model"}
        assert "nothing to learn" in trained(address)["text"]
        first = segments(address, "a")[0]
        mine = first | {"label": "mine", "source": "", "confidence": None}
        call(address, "api/timeline?video=a", "POST", {"remove": [first], "add": [mine]})
        assert trained(address)["state"] == "done"
    retrained = actline.load(tmp_path / "videos-review" / "models" / "retrained-1")
    assert (retrained.labels, retrained.settings.levels) == (["background", "sideways", "upright", "mine"], 3)
    assert {path: path.read_bytes() for path in video_model.iterdir()} == before
    with serving(videos, model=video_model, port=0) as address:
        assert call(address, "api/status")[1]["model"] == "retrained-1"


def test_cancelled_training_leaves_no_model(videos, tmp_path):
    with serving(videos, port=0, epochs=100_000) as address:
        call(address, "api/training", "POST")
        while not call(address, "api/status")[1]["training"]["text"].startswith("Training"):
            time.sleep(0.05)
        call(address, "api/training", "DELETE")
        while (status := call(address, "api/status")[1])["training"]["state"] == "running":
            time.sleep(0.05)
    assert (status["training"]["state"], status["model"]) == ("cancelled", None)
    assert not list((tmp_path / "videos-review" / "models").iterdir())


def test_a_review_is_held_by_one_server_and_a_newer_one_is_refused(videos, tmp_path):
    with serving(videos, port=0), pytest.raises(ActlineError, match="open already"), serving(videos, port=0):
        pass
    (tmp_path / "videos-review" / "review.json").write_text('{"format_version": 2}')
    with pytest.raises(ActlineError, match="newer actline"), serving(videos, port=0):
        pass


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "."], "is not a review"),
        (["--model", "."], "is not a model"),
        (["--track", "hands"], "no track 'hands'"),
        (["--labels", "other.csv"], "labels none of the videos"),
    ],
)
def test_a_mistake_is_explained(videos, run, monkeypatch, flags, message):
    monkeypatch.chdir(videos)
    (videos / "other.csv").write_text("video,start,end,label\nz,0,1,x\n")
    status, _, errors = run("review", ".", "--no-browser", "--port", 0, *flags)
    assert status == 1 and message in errors


def test_a_file_of_predictions_opens_as_suggestions(videos):
    (videos / "labels.csv").write_text("video,start,end,label,confidence\na,0,1,walk,0.8\n")
    with serving(videos, port=0) as address:
        found = [(s["end"], s["label"], s["source"]) for s in segments(address, "a")]
    assert found == [(1, "walk", "model"), (3, "background", "model")]


def test_a_table_of_clips_in_the_folder_does_not_stop_a_review(videos, caplog):
    (videos / "labels.csv").write_text("video,label\na,walk\n")
    with serving(videos, port=0) as address:
        assert [s["source"] for s in segments(address, "a")] == ["model"]
    assert "Starting without labels" in caplog.text


@pytest.mark.parametrize(("answer", "rest"), [(None, [(2, 9, "background", "model")]), ("background", [])])
def test_the_time_that_given_labels_did_not_reach_is_not_reviewed(answer, rest, make_video, tmp_path):
    video = make_video(tmp_path / "videos" / "long.mp4", ["still"] * 9)
    (video.parent / "labels.csv").write_text("video,start,end,label\nlong,0,1,sit\nlong,1,2,walk")
    with serving(video.parent, port=0, unlabelled=answer) as address:
        shown = [(s["start"], s["end"], s["label"], s["source"]) for s in segments(address, "long")]
    assert shown == [(0, 1, "sit", ""), (1, 2, "walk", ""), *rest]
