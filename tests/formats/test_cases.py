"""Small files that are easily misread. Each gives its right result, or a refusal that names the cause."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import actline
from actline import ActlineError, read_annotations
from actline.synth import motion as m
from actline.synth.library import read_spans

CASES = Path(__file__).with_name("cases")
WALK_AND_SIT = [(1.2, 3.4, "walk"), (4, 6, "sit")]
FRAMES = {"unit": "frames"}


@pytest.mark.parametrize(
    ("name", "options", "unit", "right"),
    [
        ("boris-interval.csv", {}, "seconds", {"v.mp4": [(10, 12, "walk")]}),
        ("boris-agg-offset.csv", {}, "seconds", {"a.mp4": [(1, 3, "walk")]}),
        ("creation-time.boris", {}, "seconds", {"v.mp4": [(2, 5, "walk")]}),
        ("minutes-with-dot.csv", {}, "seconds", {"v.mp4": [(45, 90, "walk"), (90, 125, "sit")]}),
        ("milliseconds-after-colon.csv", {}, "seconds", {"": [(1, 3.02, "walk")]}),
        ("milliseconds-after-colon.csv", {"fps": 30}, "seconds", {"": [(1, 3.02, "walk")]}),
        ("event-and-behaviour.csv", {}, "seconds", {"v.mp4": [(1, 3, "walk"), (3, 5, "sit")]}),
        ("youtube-id.csv", {}, "seconds", {"a" * 11: [(3, 13, "wave")], "b" * 11: [(20, 30, "clap")]}),
        ("ranges-with-dash.txt", {}, "frames", {"": [(0, 20, "rest"), (20, 140, "take_cup"), (140, 400, "pour_tea")]}),
        ("anet-frames.json", FRAMES, "frames", {"v": [(30, 120, "a")]}),
        ("cvat-skeleton.xml", {}, "frames", {"a.mp4": [(0, 3, "wave"), (100, 103, "wave")]}),
        (
            "trailing-space.txt",
            FRAMES | {"last_frame": "included"},
            "frames",
            {"": [(20, 120, "G1"), (120, 271, "G5")]},
        ),
        ("one-hot.csv", {}, "frames", {"": [(1, 3, "groom"), (3, 4, "rear")]}),
        ("frame-and-phase.txt", {}, "frames", {"": [(0, 4, "open"), (4, 8, "close")]}),
        ("observer.csv", {"track": "child"}, "seconds", {"s1": [(0, 2.5, "walk"), (2.5, 5.5, "sit")]}),
        ("datavyu-export.csv", {}, "seconds", {"": WALK_AND_SIT}),
        ("via.csv", {}, "seconds", {"v.mp4": WALK_AND_SIT}),
        ("bento.annot", {}, "seconds", {"v": [(1, 2, "walk"), (3, 4, "sit")]}),
        ("spans.TextGrid", {}, "seconds", {"": [(0, 2, "walk")]}),
    ],
)
def test_is_read_rightly(name, options, unit, right):
    timelines = read_annotations(CASES / name, **options)
    assert {t.video: [(s.start, s.end, s.label) for s in t] for t in timelines} == right
    assert {t.unit for t in timelines} == {unit}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("class-per-file.txt", "'clip_a' could be an action or a video. Add a header"),
        ("one-hot-no-header.csv", "only numbers.* Add a header"),
        ("audacity-error-cell.txt", "txt:1: 'start' is '#VALUE!'"),
        ("pictures.boris", "an observation of pictures"),
        ("header-found-in-prose.csv", "the header has id, story, actions"),
        ("trailing-space.txt", "--unit frames --last-frame included"),
    ],
)
def test_is_refused(name, message):
    with pytest.raises(ActlineError, match=message):
        read_annotations(CASES / name)


def test_marks_that_an_interval_cuts_off_get_a_notice(caplog):
    read_annotations(CASES / "boris-interval.csv")
    assert "csv:2: 'walk' stops here" in caplog.text and "csv:5: 'walk' starts here" in caplog.text


def test_pictures_beside_other_observations_get_a_notice(tmp_path, caplog):
    project = json.loads((CASES / "creation-time.boris").read_text())
    project["observations"]["stills"] = json.loads((CASES / "pictures.boris").read_text())["observations"]["o1"]
    (tmp_path / "both.boris").write_text(json.dumps(project))
    assert [t.video for t in read_annotations(tmp_path / "both.boris")] == ["v.mp4"]
    assert "stills is an observation of pictures" in caplog.text


def test_a_rat_with_elbows_keeps_its_eight_points():
    assert len(actline.inspect(CASES / "rat-with-elbows.csv")["points"]) == 8


def test_inspect_takes_a_boris_export_for_a_data_set_and_says_how_it_was_read(make_video, tmp_path, run):
    make_video(tmp_path / "v.mp4", ["still"] * 40, fps=2)
    shutil.copy(CASES / "boris-folder.csv", tmp_path / "labels.csv")
    facts = actline.inspect(tmp_path)
    assert (facts["kind"], {name: own["time"] for name, own in facts["labels"].items()}) == (
        "data",
        {"walk": 2, "sit": 4, "background": 34},
    )
    assert (facts["read_as"]["format"], facts["read_as"]["columns"]["start"]) == ("boris-export", "Time")
    assert "video v.mp4, start 1, end 3, label walk" in run("inspect", tmp_path)[1]


def test_inspect_takes_class_folders_for_clips(make_video, tmp_path):
    for name in "sit/a", "walk/b", "walk/c":
        make_video(tmp_path / f"{name}.mp4", ["still"], fps=2)
    assert actline.inspect(tmp_path) == {"kind": "clips", "videos": 3, "labels": {"sit": 1, "walk": 2}}


def test_a_video_of_any_suffix_counts_and_other_files_do_not(make_video, tmp_path):
    for name in "a.mp4", "b.MOD", "c.cam0":
        make_video(tmp_path / "new.mp4", ["still"]).rename(tmp_path / name)
    (tmp_path / "notes.nfo").write_text("filmed in May\n" * 500)
    (tmp_path / "labels.csv").write_text("video,start,end,label\na,0,1,x\nb.MOD,0,1,x\nc.cam0,0,1,x")
    facts = actline.inspect(tmp_path)
    assert (facts["videos"], facts["unlabelled"]) == (3, [])


def test_the_cases_that_need_real_video(shared, tmp_path):
    cases = shared.parent / "cases"
    assert list(actline.extract(cases / "other-suffixes", tmp_path / "a", encoder="motion")) == list("abcd")
    assert actline.inspect(cases / "videos" / "latin.avi")["kind"] == "video"
    with pytest.raises(ActlineError, match=r"5 .*20"):
        actline.extract(cases / "pose-short", tmp_path / "b", encoder="pose")
    with pytest.raises(ActlineError, match="cop"):
        actline.train(cases / "leak-copy", tmp_path / "c", split=1, encoder="motion")


def test_which_way_is_up_is_told_from_the_whole_take_or_by_the_table(tmp_path):
    for span in read_spans(CASES / "z-up" / "motions.csv", {}):
        assert span.motion[:, m.SHINS, 1].max() < -0.9
    (tmp_path / "motions.csv").write_text(f"file,label,up\n{CASES / 'z-up' / 'stand.bvh'},lie,y")
    assert np.abs(read_spans(tmp_path / "motions.csv", {})[0].motion[:, m.SHINS, 1]).max() < 0.5


def test_a_dot_is_a_decimal_point_among_semicolons():
    (span,) = read_spans(CASES / "z-up" / "semicolons.csv", {})
    assert len(span.motion) / m.RATE == pytest.approx(0.875, abs=1 / m.RATE)
