import csv
import itertools
import json

import numpy as np
import pytest
from PIL import Image

from actline.synth import motion as m
from actline.synth.body import Body, perform
from actline.synth.camera import Camera, pinhole
from actline.synth.figure import Figure
from actline.synth.furniture import Box
from actline.synth.home import HIDDEN, Home, stage
from actline.synth.library import Span
from actline.synth.life import Repertoire
from actline.synth.made import MADE
from actline.synth.postures import Kind, posture_of
from actline.synth.procedural import exercise, idle
from actline.synth.render import render
from actline.synth.scene import Scene
from actline.synth.script import clip, recording
from actline.synth.settings import SynthSettings
from actline.video import VideoReader


def made(name, count=12):
    rng = np.random.default_rng(0)
    return [Span(MADE[name](rng), name, "", f"actline:{name}") for _ in range(count)]


def hips(motion):
    return perform(Body(), motion, np.arange(len(motion), dtype=float)).pair("hip").mean(1)


@pytest.fixture(scope="module")
def repertoire():
    return Repertoire({name: made(name, 20) for name in MADE})


def test_falls_go_every_way_and_are_quicker_than_lying_down():
    falls, lyings = made("fall", 60), made("lie-down", 30)
    assert all(fall.is_one_way and fall.end.kind != Kind.STANDING for fall in falls)
    heads = np.array([fall.motion[-1, m.TRUNK, ::2] for fall in falls])
    assert (heads.max(0) > 0.9).all() and (heads.min(0) < -0.9).all()
    drops = [[-np.diff(hips(span.motion)[:, 1]).min() * m.RATE for span in spans] for spans in (falls, lyings)]
    assert np.median(drops[0]) > 2 * np.percentile(drops[1], 75)


def test_a_clip_of_sitting_down_sits_down_once_and_stays():
    for number, span in enumerate(made("sit-down")):
        (shot,) = clip(span, number, SynthSettings(seconds=8), np.random.default_rng(number))
        is_low = hips(shot.motion)[:, 1] < 0.7
        assert len(is_low) == 8 * m.RATE and np.flatnonzero(np.diff(is_low)).size == 1 and is_low[-1]


@pytest.mark.parametrize("seed", range(4))
def test_postures_follow_on_and_standing_is_never_a_gap(repertoire, seed):
    home, timeline = recording(
        repertoire, SynthSettings(recordings=1, home=True, seconds=60, fps=10), np.random.default_rng(seed)
    )
    assert len(home.pose) == 600
    assert np.abs(np.diff(home.pose.head, axis=0)).max() < 0.8  # 8 m/s: a fall, and no jump from one posture to another
    assert ((timeline.to_frames(10, 600) != "background") == home.in_view).all()
    follows = {(a.label, b.label) for a, b in itertools.pairwise(timeline) if a.end == b.start}
    assert not follows & {("fall", "walk"), ("lie", "stand"), ("walk", "sit"), ("sit", "walk"), ("stand", "lie")}
    for segment in (s for s in timeline if s.label == "lie" and s.duration > 1):
        frame = round((segment.start + segment.end) * 5)
        place, lowest = home.pose.pair("hip")[frame].mean(0), home.pose.points[frame, :, 1].min()
        assert lowest < 0.3 or any(box.holds(place) for box in home.furniture)


def test_a_posture_that_has_no_label_is_held_as_a_gap():
    spans = {"sit-down": made("sit-down", 3), "wave": [Span(exercise("wave", 2), "wave", "", "")]}
    shots, timeline = recording(Repertoire(spans), SynthSettings(recordings=1, seconds=40), np.random.default_rng(0))
    motion = np.concatenate([shot.motion for shot in shots])
    sittings = [s for s in timeline if s.label == "sit-down" and s.end < 38]
    assert len(motion) == 40 * m.RATE and len(sittings) > 1
    assert all(posture_of(motion[round((s.end + 1) * m.RATE)]).kind != Kind.STANDING for s in sittings)


def test_furniture_hides_the_person_in_the_picture_and_in_the_poses():
    rng, size = np.random.default_rng(0), (120, 160)
    pose = perform(Body(), idle(10, rng), np.zeros(5))
    figure = Figure.random(rng, Body())
    figure.colours[:] = [0, 255, 0]
    camera = Camera(pinhole(-m.AHEAD, size, 1.5), np.tile([0, 0.9, 3], (5, 1)), -m.AHEAD)
    pictures = []
    for ahead in (1, -1):
        cupboard = Box(np.array([0, 0.45, ahead]), np.eye(3), np.array([1, 0.45, 0.2]), np.array([200, 0, 0]))
        home = Home(Body(), pose, [cupboard], camera, np.zeros(0))
        pictures.append(next(render(figure, pose, Scene.random(rng), camera, size, rng, home)))
    shoulder, knee = np.rint(camera.project(pose.points)[0, [5, 13], 1::-1]).astype(int)
    assert [[picture[tuple(at)].argmax() for at in (shoulder, knee)] for picture in pictures] == [[1, 0], [1, 1]]
    ring = Box(np.array([0, 0.35, 0]), np.eye(3), np.array([0.7, 0.35, 0.7]), np.zeros(3))
    seen = [stage(Body(), pose, [ring], size, np.random.default_rng(seed)).joints[0, :, 2] for seed in range(10)]
    assert {own[15] for own in seen} <= {0, HIDDEN} and np.median([own[5] for own in seen]) == 1


def test_made_motions_are_filmed_at_home(run, tmp_path, monkeypatch):
    monkeypatch.setattr("actline.synth.library._MADE_SPANS", 5)
    (table := tmp_path / "motions.csv").write_text("file,label\nactline:fall,down\nactline:stand,up\n")
    assert run("synth", table, "--out", tmp_path / "out", "--home", "--per-class", 2, "--fps", 5)[0] == 0
    rows = list(csv.DictReader((tmp_path / "out/labels.csv").read_text().splitlines()))
    assert [row["label"] for row in rows] == ["down", "down", "up", "up"]
    assert len(list(VideoReader(tmp_path / "out/down_0000.mp4"))) == 10
    assert json.loads((tmp_path / "out/poses/up_0000.json").read_text())[-1]["image_id"] == "9.jpg"
    table.write_text("file,label\nactline:fly,up\n")
    status, _, error = run("synth", table, "--out", tmp_path / "other")
    assert status == 1 and "actline:fall" in error


@pytest.mark.parametrize("source", ["walk.bvh", "motions.csv", "."])
def test_a_preview_shows_a_whole_take(run, write_bvh, tmp_path, source):
    seconds = float(write_bvh().read_text().split("Frames:")[1].split()[0]) / 30
    (tmp_path / "motions.csv").write_text("file,label,start_s,end_s\nwalk.bvh,step,0.2,0.6\n")
    command = "synth", tmp_path / source, "--out", tmp_path / "previews", "--preview"
    assert run(*command)[0] == 0
    assert len(list(VideoReader(tmp_path / "previews/walk.mp4"))) == pytest.approx(10 * seconds, abs=1)
    assert Image.open(tmp_path / "previews/walk.png").width == 8 * 320
    assert run(*command)[0] == 1


def test_takes_that_differ_only_in_their_suffix_get_a_preview_each(run, write_bvh, tmp_path):
    (tmp_path / "walk.BVH").write_text(write_bvh().read_text())
    (tmp_path / "motions.csv").write_text("file\nwalk.bvh\nwalk.BVH\n")
    assert run("synth", tmp_path / "motions.csv", "--out", tmp_path / "previews", "--preview")[0] == 0
    assert sorted(path.name for path in tmp_path.glob("previews/*.png")) == ["walk-x.png", "walk.png"]


def test_restless_standing_is_still_standing():
    assert Repertoire({"stand": made("stand", 50), "walk": made("walk")}).names_standing
    assert not Repertoire({"walk": made("walk", 50), "bend": made("bend", 50)}).names_standing
