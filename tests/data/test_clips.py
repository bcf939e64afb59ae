import csv
import json
from collections import Counter

import pytest

from actline.api.clips import evaluate_clips
from actline.core.errors import ActlineError, Problems
from actline.data.clips import ClipOptions, open_clips
from actline.formats import adl


def read_clips(*arguments):
    return list(open_clips(*arguments).recordings.values())


def lay_out(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def rows_of(path, delimiter=","):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def test_folders_are_classes(tmp_path, caplog):
    lay_out(tmp_path, ["run/a.mp4", "sit/x/a.avi", "val/sit/b.mp4", "loose.mp4", "run/._a.mp4"])
    found = [(clip.name, clip.label, clip.truth.groups.get("split", "")) for clip in read_clips(tmp_path)]
    assert found == [("run/a", "run", ""), ("sit/x/a", "sit", ""), ("val/sit/b", "sit", "validation")]
    assert "without a label: 1 (loose)" in caplog.text


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    lay_out(tmp_path, ["x/a.mp4", "b.mov"])
    (tmp_path / "labels.csv").write_text("My clips\r\nFile;Action;Person\r\nA;läuft;Ann\r\nb.mov;sit;Bo\r\n", "utf-16")
    clips = read_clips(tmp_path, ClipOptions(only=("Person!=Bo",)))
    assert [(c.path, c.label, c.truth.groups) for c in clips] == [(tmp_path / "x/a.mp4", "läuft", {"person": "Ann"})]


def test_a_path_outside_the_folder_is_not_taken_for_its_namesake(tmp_path):
    lay_out(tmp_path, ["data/a.mp4", "other/a.mp4"])
    (tmp_path / "data/labels.csv").write_text(f"video,label\n../other/a.mp4,run\n{tmp_path}/data/a.mp4,sit\n")
    found = {clip.label: clip.path.resolve().parent.name for clip in read_clips(tmp_path / "data")}
    assert found == {"run": "other", "sit": "data"}


def test_a_class_has_one_spelling(tmp_path):
    lay_out(tmp_path, ["a.mp4", "b.mp4"])
    (tmp_path / "labels.csv").write_text("video,label\na,cafe\u0301\nb,caf\u00e9\n", "utf-8")
    assert {clip.label for clip in read_clips(tmp_path)} == {"caf\u00e9"}
    (tmp_path / "labels.csv").write_text("video,label\na,Run\nb,run\n")
    with pytest.raises(ActlineError, match="Spell them alike"):
        read_clips(tmp_path)


def test_all_faults_of_a_table_are_reported(tmp_path):
    lay_out(tmp_path, ["a.mp4", "x/b.mp4", "y/b.mp4", "c.mp4"])
    (tmp_path / "labels.csv").write_text("video,label\na,run\nc,\nb,run\na,sit\n")
    with pytest.raises(Problems) as error:
        read_clips(tmp_path)
    assert sorted(problem.split(": ")[0][-5:] for problem in error.value.problems) == ["csv:3", "csv:4", "csv:5"]


def test_sims4action_has_its_official_splits(shared, tmp_path):
    official = {row["VideoName"]: row["Split"] for row in rows_of(shared / "adl/SimsSplitsCompleteVideos.csv", ";")}
    clips = read_clips(lay_out(tmp_path, [f"{name[:2]}/{name}" for name in official]))
    assert {
        clip.path.name: clip.truth.groups.get("split", "").replace("validation", "val") for clip in clips
    } == official
    counts = Counter(clip.label for clip in clips)
    assert [counts[label] for label in adl.CLASSES] == [64, 207, 88, 120, 88, 80, 32, 144, 38, 80]


def test_toyota_has_the_authors_classes_and_the_official_correspondences(shared, tmp_path):
    numbers = {row["vid_id"]: int(row["label"]) for row in rows_of(shared / "adl/s3d-predictions.csv")}
    clips = read_clips(lay_out(tmp_path, [f"{name}.mp4" for name in [*numbers, "Cutbread_p02_r00_v01_c03"]]))
    assert {clip.name: adl.CLASSES.index(clip.label) for clip in clips} == numbers
    assert {int(clip.truth.groups["subject"]) for clip in clips if clip.truth.groups.get("split", "") == "test"} == {
        2,
        10,
        11,
        14,
        16,
        18,
        20,
    }
    official = shared / "adl/sims_toyota_label_correspondences.csv"
    assert read_clips(tmp_path, ClipOptions(correspondences=official)) == clips


def test_etri_is_all_for_testing_and_its_classes_can_be_replaced(tmp_path):
    lay_out(tmp_path, [f"P001-P010/P001/A{action}_P001_G001_C001.mp4" for action in ("004", "031")])
    assert [(clip.label, clip.truth.groups.get("split", "")) for clip in read_clips(tmp_path)] == [("Drink", "test")]
    (tmp_path / "ours.csv").write_text("action,label\n31,WatchTV\n")
    assert [clip.label for clip in read_clips(tmp_path, ClipOptions(correspondences=tmp_path / "ours.csv"))] == [
        "WatchTV"
    ]


def test_the_authors_predictions_have_their_scores(run, shared):
    scores = json.loads(run("clips", "evaluate", shared / "adl/s3d-predictions.csv", "--json")[1])["per_chunk"]
    assert (round(scores["balanced_accuracy"], 3), round(scores["accuracy"], 3)) == (17.826, 23.776)


def test_chunks_vote_and_a_missing_prediction_is_wrong(tmp_path):
    data = lay_out(tmp_path / "data", ["run/a.mp4", "run/b.mp4", "run/c.mp4", "sit/d.mp4"])
    (tmp_path / "p.csv").write_text("video,chunk,predicted\na,0,sit\na,1,run\na,2,run\nb,0,sit\nd,0,sit\nTotal,,\n")
    result = evaluate_clips(tmp_path / "p.csv", data)
    assert (result.videos.balanced, result.videos.plain) == pytest.approx(((100 / 3 + 100) / 2, 50))
    assert (result.chunks.balanced, result.chunks.plain) == pytest.approx(((40 + 100) / 2, 50))
