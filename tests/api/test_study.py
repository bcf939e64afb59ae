"""`summarise`, `cut` and `agreement`."""

import csv
import json
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import actline
from actline import ActlineError, Segment, Timeline
from actline.video import VideoReader

LABELS = """video,start,end,label,sex
a,5,15,rear,f
a,12,18,rear,f
a,40,45,groom,f
a,50,54,rear,f
a,54,60,background,f
b,0,20,groom,m
b,20,30,unlabelled,m
c,10,20,rear,f
"""


@pytest.fixture
def labels(tmp_path):
    (tmp_path / "study.csv").write_text(LABELS)
    return tmp_path / "study.csv"


def rows(summary, *columns, **chosen):
    return [tuple(row[c] for c in columns) for row in summary.table.records() if chosen.items() <= row.items()]


def test_a_worked_summary(labels):
    summary = actline.summarise(labels)
    figures = "count", "total_s", "share", "mean_s", "latency_s", "watched_s"
    assert rows(summary, *figures, label="rear") == [
        (2, 17, 0.2833, 8.5, 5, 60),
        (0, 0, 0, None, None, 20),
        (1, 10, 0.5, 10, 10, 20),
    ]
    assert rows(summary, "video", "total_s", "share", label="unlabelled") == [("b", 10, None)]
    assert list(summary.transitions.rows()) == [("a", "f", "rear", "groom", 1, 1), ("a", "f", "groom", "rear", 1, 1)]


def test_bins_share_out_time_and_empty_ones_are_rows(labels):
    found = rows(actline.summarise(labels, bin=10), "bin_start_s", "count", "total_s", video="a", label="rear")
    assert found == [(0, 1, 5), (10, 0, 8), (20, 0, 0), (30, 0, 0), (40, 0, 0), (50, 1, 4)]


def test_groups_are_pooled(labels, tmp_path, run):
    assert rows(actline.summarise(labels, by="Sex"), "sex", "count", "total_s", "latency_s", label="rear") == [
        ("f", 3, 27, 7.5),
        ("m", 0, 0, None),
    ]
    (tmp_path / "doses.csv").write_text("video,dose\na.mp4,=high\nb.mp4,low\nc.mp4,low")
    flags = ["--by", "dose", "--groups", tmp_path / "doses.csv", "--bin", 30, "--report", tmp_path / "r.html"]
    assert run("summarise", labels, "--out", tmp_path / "out.csv", *flags)[0] == 0
    written = [row for row in csv.DictReader((tmp_path / "out.csv").open()) if row["label"] == "rear"]
    assert [(row["dose"], row["total_s"]) for row in written] == [
        ("'=high", "13.0"),
        ("'=high", "4.0"),
        ("low", "10.0"),
    ]
    assert "Groups side by side" in (tmp_path / "r.html").read_text()
    with pytest.raises(ActlineError, match=r"no column 'age'.*video, sex"):
        actline.summarise(labels, by="age")


def test_guesses_subjects_and_tracks_stay_apart():
    half_reviewed = Timeline(
        [Segment(0, 4, "sit"), Segment(10, 12, "sit", source="model"), Segment(12, 20, "background", source="model")],
        "v",
    )
    assert rows(actline.summarise(half_reviewed), "source", "total_s", "share", label="sit") == [
        ("", 4, 0.4),
        ("model", 2, 0.2),
    ]
    pair = Timeline([Segment(0, 4, "sit", "posture", subject="ann"), Segment(2, 8, "eat", "hands", subject="bo")], "v")
    assert rows(actline.summarise(pair), "subject", "track", "total_s", label="sit") == [
        ("ann", "posture", 4),
        ("bo", "posture", 0),
    ]


def test_a_data_folder_gives_its_videos_lengths(video_data):
    assert rows(actline.summarise(video_data), "watched_s", "share", label="upright") == [(3, 0.3333)] * 3


@pytest.fixture(params=[".mp4", ".mkv", ".avi", ".ts"])
def numbered(request, tmp_path):
    """Eight seconds in which each frame's brightness is its number."""
    path = tmp_path / f"v{request.param}"
    with av.open(path, "w") as container:
        options = {"x264-params": "bframes=3:scenecut=0:keyint=30", "qp": "2"}
        stream = container.add_stream("libx264", 25, options, width=32, height=32)
        for number in range(200):
            image = np.zeros((32, 32, 3), np.uint8)
            image[:16], image[16:] = number // 15 * 15 + 10, number % 15 * 15 + 10
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
        container.mux(stream.encode())
    return path


def test_clips_are_exact_to_the_frame(numbered, tmp_path):
    spans = [(0, 0.2, "fall"), (4.4, 5.2, "fall"), (5, 5.4, "fall"), (6, 6, "fall"), (7.8, 8, "fall"), (1, 2, "sit")]
    timeline = Timeline([Segment(*span) for span in spans], "v")

    def numbers(clip):
        return [
            15 * round((f.image[4].mean() - 10) / 15) + round((f.image[28].mean() - 10) / 15) for f in VideoReader(clip)
        ]

    clips = actline.cut(timeline, numbered, tmp_path / "clips", label="fall")
    assert [numbers(clip) for clip in clips] == [
        list(range(*ends)) for ends in [(0, 5), (110, 130), (125, 135), (150, 151), (195, 200)]
    ]
    (padded,) = actline.cut(timeline, numbered, tmp_path / "padded", label="sit", pad=1.2)
    assert numbers(padded) == list(range(80)) and padded.name == "v_sit_00001.00.mp4"
    with pytest.raises(ActlineError, match="--overwrite"):
        actline.cut(timeline, numbered, tmp_path / "padded", label="sit")


def test_raters_and_a_model_are_compared(tmp_path, run):
    texts = {"ann": "aaaabbbb..", "bo": "aaabbbbb.?", "net": "aaaaaabb.."}
    for name, text in texts.items():
        timeline = Timeline.from_frames([{".": "background", "?": "unlabelled"}.get(x, x) for x in text], 1, "v.mp4")
        actline.write_annotations(timeline.as_guess() if name == "net" else timeline, tmp_path / f"{name}.csv")
    status, out, _ = run(
        "agreement", *(tmp_path / f"{name}.csv" for name in texts), "--json", "--report", tmp_path / "r.html"
    )
    result = json.loads(out)
    assert status == 0 and [pair["raters"] for pair in result["pairs"]] == [
        ["ann", "bo"],
        ["ann", "net (model)"],
        ["bo", "net (model)"],
    ]
    assert result["pairs"][0]["kappa"] == pytest.approx(
        cohen_kappa_score(list(texts["ann"][:9]), list(texts["bo"][:9]))
    )
    assert result["pairs"][1]["actions"]["a"]["kappa"] == pytest.approx(
        cohen_kappa_score([1] * 4 + [0] * 6, [1] * 6 + [0] * 4)
    )
    assert [(row["start"], row["end"], row["label"], row["other_label"]) for row in result["disagreements"]] == [
        (3, 6, "b", "a"),
        (4, 6, "b", "a"),
        (3, 4, "a", "b"),
    ]


def test_none_of_them_imports_pytorch(video_data, tmp_path):
    labels = video_data / "labels.csv"
    commands = [
        ["summarise", video_data, "--out", tmp_path / "s.xlsx", "--report", tmp_path / "s.html"],
        ["cut", labels, video_data, "--label", "upright", "--out", tmp_path],
        ["agreement", labels, video_data, "--report", tmp_path / "a.html"],
        ["evaluate", video_data, labels, "--png", tmp_path, "--report", tmp_path / "e.html"],
    ]
    script = "import sys, json; from actline.cli import main; [main(c) for c in json.loads(sys.argv[1])]"
    script += "; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, json.dumps(commands, default=str)], check=True)
    assert len(list(tmp_path.glob("*.mp4"))) == len(list(tmp_path.glob("*.png"))) == 3


def test_cross_validation_gives_spreads_actions_and_the_trade(make_data, tmp_path, run):
    data = make_data(tmp_path / "data")
    shutil.rmtree(data / "splits")
    flags = [
        "--fps",
        10,
        "--epochs",
        1,
        "--levels",
        1,
        "--width",
        4,
        "--seeds",
        2,
        "--json",
        "--report",
        tmp_path / "r.html",
    ]
    result = json.loads(run("crossval", data, *flags)[1])
    by_fold = np.reshape([fold["macro_f1"] for fold in result["folds"]], (2, 4))
    assert result["mean"]["macro_f1"] == pytest.approx(by_fold.mean())
    assert result["spread"]["folds"]["macro_f1"] == pytest.approx(by_fold.mean(0).std(ddof=1))
    assert result["spread"]["seeds"]["macro_f1"] == pytest.approx(by_fold.mean(1).std(ddof=1))
    assert result["actions"]["cut"]["found"] + result["actions"]["cut"]["missed"] == 8
    assert "--sensitivity cut=0.9" in (tmp_path / "r.html").read_text()
