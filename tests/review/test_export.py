"""What the page exports."""

import csv
import io

import pytest

from actline import read_annotations, write_annotations
from actline.formats import WRITERS


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_notes_other_videos_and_unopened_videos_are_in_it_and_unreviewed_time_says_so(videos, reviewing):
    (videos / "labels.csv").write_text("video,start,end,label,notes\na,0,3,sit,tired\nelsewhere,1,2,run,fast")
    with reviewing(videos) as page:
        page.change("a", "sit", label="lie")
        files = page.exported("csv")
    assert [(row["video"], row["end"], row["label"], row["notes"]) for row in rows(files["labels.csv"])] == [
        ("a", "3.0", "lie", "tired"),
        ("b.mp4", "3.0", "unlabelled", ""),
        ("c.mp4", "3.0", "unlabelled", ""),
        ("elsewhere", "2.0", "run", "fast"),
    ]
    assert [row["total_s"] for row in rows(files["summary.csv"]) if row["label"] == "lie"][:1] == ["3.0"]


def test_guesses_are_those_of_the_model_in_use(videos, video_model, reviewing):
    (videos / "labels.csv").write_text("video,start,end,label,confidence\nb,0,3,stale,0.5")
    with reviewing(videos, model=video_model) as page:
        found = rows(page.exported("csv", guesses=1)["labels.csv"])
        shown = [s["label"] for video in "abc" for s in page.segments(video)]
    assert [row["label"] for row in found] == shown and "stale" not in shown
    assert {row["source"] for row in found} == {"model"}


@pytest.mark.parametrize("format", WRITERS)
def test_every_format_reads_back(format, videos, reviewing, tmp_path):
    with reviewing(videos) as page:
        page.change("a", "upright", label="hop")
        files = page.exported(format)
    name = next(name for name in files if name.startswith("labels"))
    (path := tmp_path / name.replace("/", "-")).write_bytes(files[name])
    actions = read_annotations(path, fps=25)[0].where(lambda s: s.is_action)
    assert [(s.start, s.end, s.label) for s in actions] == [(0, 1, "sideways"), (2, 3, "hop")]


def test_pose_files_with_subjects_are_reviewed_and_learned(make_mice, reviewing, tmp_path):
    mice = make_mice(tmp_path / "mice", recordings=2, turns=4)
    with reviewing(mice, fps=30, epochs=1) as page:
        figures = page.get("figures", video="day0", first=0)
        assert (figures["subjects"], len(figures["lines"]), len(figures["frames"])) == (["black", "white"], 2, 240)
        assert page.trained()["state"] == "done" and page.predicted("day0")["state"] == "done"
        answer = page.get("timeline", video="day0")
        assert len(lanes := {s["track"] for s in answer["segments"]}) == 2
        assert {s["track"] for s in answer["predicted"]} == lanes
        assert {row["subject"] for row in rows(page.exported("csv")["labels.csv"])} == {"black", "white"}


@pytest.mark.parametrize("suffix", [".eaf", ".boris"])
def test_the_users_own_file_comes_back_with_the_edits(suffix, videos, reviewing, tmp_path):
    write_annotations(read_annotations(videos / "labels.csv")[0], own := tmp_path / f"a{suffix}")
    original = own.read_bytes()
    with reviewing(videos, own) as page:
        assert page.get("status")["formats"][0]["name"] == "own"
        page.change("a", "upright", label="hop", start=1.5)
        (copy := tmp_path / f"copy{suffix}").write_bytes(page.exported("own")[own.name])
    assert [(s.start, s.label) for s in read_annotations(copy)[0]] == [(0, "sideways"), (1.5, "hop")]
    assert own.read_bytes() == original
