import csv
import json
from collections import Counter

import av
import numpy as np
import pytest

from actline.video import VideoReader

SMALL = "--width", 64, "--height", 48, "--fps", 10


@pytest.fixture
def motions(write_bvh, tmp_path):
    """Three takes of walking by two performers, and one of a person who hardly moves."""
    for name in "abcd":
        write_bvh(f"{name}.bvh")
    rows = ["a.bvh,walk,p1,", "b.bvh,walk,p1,", "c.bvh,walk,p2,", "d.bvh,creep / stall,p3,3"]
    (tmp_path / "motions.csv").write_text("\n".join(["file,label,performer,fps", *rows]))
    return tmp_path / "motions.csv"


def labels(folder):
    return list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))


def joints(folder, video):
    people = json.loads((folder / "poses" / video.replace(".mp4", ".json")).read_text())
    assert [person["image_id"] for person in people] == [f"{i}.jpg" for i in range(len(people))]
    return np.reshape([person["keypoints"] for person in people], (-1, 17, 3))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_clips_are_balanced_over_labels_and_performers(run, motions, tmp_path):
    status, out, _ = run("synth", motions, "--out", tmp_path / "out", "--per-class", 4, "--json", *SMALL)
    assert (status, json.loads(out)["videos"]) == (0, 8)
    rows = labels(tmp_path / "out")
    counts = {("walk", "a.bvh"): 1, ("walk", "b.bvh"): 1, ("walk", "c.bvh"): 2, ("creep / stall", "d.bvh"): 4}
    assert Counter((row["label"], row["take"]) for row in rows) == counts
    for row in rows:
        with av.open(tmp_path / "out" / row["video"]) as video:
            assert [(frame.width, frame.height) for frame in video.decode()] == [(64, 48)] * 20
        assert len(joints(tmp_path / "out", row["video"])) == 20


def test_a_resumed_job_equals_one_done_at_once_by_two_workers(run, motions, tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    run("synth", motions, "--out", whole, "--per-class", 3, "--workers", 2, *SMALL)
    run("synth", motions, "--out", parts, "--per-class", 2, *SMALL)
    (parts / "poses" / "walk_0001.json").unlink()
    _, out, _ = run("synth", motions, "--out", parts, "--per-class", 3, "--json", *SMALL)
    assert json.loads(out)["rendered"] == 3
    assert contents(parts).keys() == contents(whole).keys()
    for name, content in contents(whole).items():
        if name.suffix == ".mp4":  # the encoder's output can differ slightly between runs
            one, other = (np.array([f.image for f in VideoReader(folder / name)], float) for folder in (whole, parts))
            assert np.abs(one - other).mean() < 4
            assert b" threads=1 " in content  # x264 notes this, and compresses otherwise with more
        else:
            assert (parts / name).read_bytes() == content


def test_other_settings_need_overwrite_which_spares_the_users_files(run, motions, tmp_path):
    out = tmp_path / "out"
    run("synth", motions, "--out", out, "--per-class", 2, *SMALL)
    (out / "mine.mp4").write_text("mine")
    before, again = contents(out), ("synth", motions, "--out", out, "--per-class", 1, "--seed", 1, *SMALL)
    status, _, error = run(*again)
    assert (status, "seed" in error, contents(out)) == (1, True, before)
    assert run(*again, "--overwrite")[0] == 0
    assert sorted(path.name for path in out.glob("*.mp4")) == ["creep-stall_0000.mp4", "mine.mp4", "walk_0000.mp4"]
    assert (out / "walk_0000.mp4").read_bytes() not in before.values()


def test_the_table_of_motions_is_never_replaced(run, motions, tmp_path):
    table = motions.rename(tmp_path / "labels.csv")
    assert run("synth", table, "--out", tmp_path, "--overwrite")[0] == 1
    assert table.read_text().startswith("file,")


def test_a_recordings_timeline_matches_its_poses(run, motions, tmp_path):
    out = tmp_path / "out"
    assert run("synth", motions, "--out", out, "--recordings", 1, "--seconds", 60, *SMALL)[0] == 0
    rows, poses = labels(out), joints(out, "recording_0000.mp4")
    spans = np.array([[row["start"], row["end"]] for row in rows], dtype=float)
    gaps = spans[1:, 0] - spans[:-1, 1]
    assert (len(poses), gaps.min(), gaps.max() > 0.5) == (600, 0, True)
    legs = (poses[:, 15, :2] - poses[:, 16, :2]) / np.ptp(poses[..., 1], axis=1)[:, None]
    pace = np.linalg.norm(np.diff(legs, axis=0), axis=1)
    by_label = {"walk": [], "creep / stall": []}
    for row, (first, last) in zip(rows, np.rint(spans * 10).astype(int), strict=True):
        by_label[row["label"]].append(np.median(pace[first:last]))
    assert np.median(by_label["walk"]) > 4 * np.median(by_label["creep / stall"])
