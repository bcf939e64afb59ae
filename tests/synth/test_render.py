import csv
from dataclasses import replace

import av
import numpy as np
import pytest

from actline.synth import motion as m
from actline.synth.body import Body, perform
from actline.synth.camera import Viewpoint, aim
from actline.synth.demo import draw_demo
from actline.synth.figure import Figure
from actline.synth.procedural import EXERCISES, exercise
from actline.synth.render import render
from actline.synth.scene import Scene


@pytest.mark.parametrize("size", [(180, 144), (90, 160)])
@pytest.mark.parametrize("speed", [0, 5])
def test_the_person_stays_in_view_and_large_enough(size, speed):
    motion = exercise("jumping jacks", 8)
    motion[:, m.STEP, 2] = speed
    pose = perform(Body(), motion, np.arange(0.0, len(motion), 2))
    for seed in range(20):
        rng = np.random.default_rng(seed)
        pixels = aim(Viewpoint.random(rng, seed), pose, size, 25, rng).project(pose.points)[..., :2]
        assert ((pixels > 0) & (pixels < size)).all()
        assert np.ptp(pixels[..., 1], axis=1).min() > 0.15 * min(size)


def test_the_joints_lie_on_the_drawn_figure_with_its_left_on_our_right():
    rng, size = np.random.default_rng(0), (180, 144)
    figure, scene = Figure.random(rng), Scene.random(rng)
    figure = replace(figure, colours=np.full_like(figure.colours, 255))
    scene = replace(scene, wall=scene.wall * 0, floor=scene.floor * 0)
    pose = perform(figure.body, exercise("jumping jacks", 1), np.arange(0.0, 50, 5))
    camera = aim(Viewpoint(0, 0.1, 0.7), pose, size, 10, rng)
    joints = np.rint(camera.project(pose.points)[..., :2]).astype(int)
    for image, (x, y) in zip(render(figure, pose, scene, camera, size, rng), joints.swapaxes(1, 2), strict=True):
        assert image[y, x].min() > 50
        assert 0.02 < (image > 50).mean() < 0.12
        assert (x[1::2] > x[2::2]).all()


def test_the_demo_shows_every_exercise_in_varying_order(tmp_path):
    draw_demo(tmp_path, 2, 0)
    rows = list(csv.DictReader((tmp_path / "labels.csv").read_text().splitlines()))
    orders = []
    for name in ("video_01.mp4", "video_02.mp4"):
        own = [row for row in rows if row["video"] == name]
        orders.append([row["label"] for row in own])
        assert set(orders[-1]) == set(EXERCISES)
        with av.open(tmp_path / name) as video:
            assert video.duration / av.time_base == pytest.approx(float(own[-1]["end"]), abs=0.1)
    assert orders[0] != orders[1]
