"""The ready-made model, on rendered videos that it has not seen."""

import json
import urllib.request

import numpy as np
import pytest

import actline
from actline import Segment, Timeline
from actline.review.server import serving
from actline.synth import motion as m, stances
from actline.synth.camera import Viewpoint
from actline.synth.editing import held, join
from actline.synth.film import Shot, film
from actline.synth.keyframes import Key, animate, planted
from actline.synth.made import walk
from actline.training.card import READY
from actline.video import write_video


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Somebody walks for 3 s, stands for 3 s, falls in 1 s, and lies for 3 s."""
    folder, rng = tmp_path_factory.mktemp("home") / "videos", np.random.default_rng(1)
    fall = planted(
        animate([Key(), Key(ahead=0.6, hip=0.8, knee=1, arm=1), stances.lying(rng, 0, 0)], [0.6, 0.4], rng, 0)
    )
    parts = [walk(rng)[: 3 * m.RATE], held(fall[0], 3 * m.RATE, rng), fall, held(fall[-1], 3 * m.RATE, rng)]
    film([Shot(join(parts, 10), Viewpoint(1.3, 0.15, 0.7))], rng, folder / "a.mp4", None, size=(480, 360), fps=12)
    return folder


def labels_at(timeline, *times):
    return [next(s.label for s in timeline if s.start <= time < s.end) for time in times]


def test_it_is_small_and_tells_nothing_of_where_it_was_made():
    assert sum(path.stat().st_size for path in (READY / "daily-living").iterdir()) < 5_000_000
    assert "/" not in (READY / "daily-living" / "model.json").read_text()


def test_it_predicts_by_name_and_the_same_live(run, videos, tmp_path):
    assert run("predict", "daily-living", videos, "--out", tmp_path, "--report", tmp_path / "report.html")[0] == 0
    (timeline,) = actline.read_annotations(tmp_path / "a.csv")
    assert labels_at(timeline, 1.5, 4.5, 6.7, 9.5) == ["walking", "standing", "falling", "lying"]
    live = list(actline.predict_live("daily-living", videos / "a.mp4"))
    assert [(s.label, s.start) for s in live] == [(s.label, pytest.approx(s.start, abs=1e-3)) for s in timeline]


def test_it_gives_each_person_a_timeline(videos):
    timeline = actline.load("daily-living").predict(videos / "a.mp4", people="all")
    assert len(timeline.subjects) == 1 and labels_at(timeline, 1.5, 4.5, 6.7) == ["walking", "standing", "falling"]


def test_an_empty_room_is_background(tmp_path):
    write_video(tmp_path / "empty.mp4", [np.full((120, 160, 3), 120, np.uint8)] * 240, 12)
    assert [(s.label, s.end) for s in actline.load("daily-living").predict(tmp_path / "empty.mp4")] == [
        ("background", 20)
    ]


def test_a_child_speaks_in_the_labels_own_words(videos, tmp_path):
    truth = Timeline([Segment(0, 6, "up"), Segment(6, 7, "fall"), Segment(7, 10, "lying")], "a")
    actline.write_annotations(truth, tmp_path / "labels.csv")
    child = actline.train(videos, tmp_path / "child", labels=tmp_path / "labels.csv", from_="daily-living", epochs=1)
    assert sorted(child.labels) == ["background", "fall", "lying", "up"]
    assert labels_at(child.predict(videos / "a.mp4"), 1.5, 4.5, 6.7, 9.5) == ["up", "up", "fall", "lying"]


def test_a_review_offers_its_actions(videos, tmp_path):
    with serving(videos, model="daily-living", out=tmp_path, port=0) as address:
        status = json.load(urllib.request.urlopen(f"{address}api/status"))
    assert status["model"] == "daily-living" and "falling" in [label["name"] for label in status["labels"]]


def test_a_users_own_model_of_that_name_comes_first(video_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "daily-living").mkdir()
    assert "falling" in actline.load("daily-living").labels
    actline.load(video_model).save("daily-living")
    assert "falling" not in actline.load("daily-living").labels
