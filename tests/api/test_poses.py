"""Pose files as recordings."""

import json
import pickle
import shutil

import numpy as np
import pandas
import pytest

import actline
from actline import ActlineError
from actline.formats.poses import read_poses
from actline.formats.poses.finding import pose_files

QUICK = {"fps": 30, "epochs": 15, "levels": 3}


@pytest.fixture(scope="module")
def mice(make_mice, tmp_path_factory):
    return make_mice(tmp_path_factory.mktemp("mice"))


@pytest.fixture(scope="module")
def model(mice, tmp_path_factory):
    return actline.train(mice, tmp_path_factory.mktemp("model"), split=1, **QUICK)


@pytest.fixture
def first(mice):
    (file,) = mice.glob("day0*")
    return pandas.read_csv(file, header=[0, 1, 2, 3], index_col=0)


def spans(timeline):
    return [(round(s.start, 1), round(s.end, 1), s.label, s.subject) for s in timeline]


def test_each_individual_gets_a_timeline(model, mice, tmp_path):
    assert model.scores.macro_f1 > 95 and model.model.trust.weights == [1, 0]
    timelines = actline.predict(model, mice, tmp_path)
    assert [(t.video, t.subjects) for t in timelines] == [(f"day{n}", ["black", "white"]) for n in range(4)]
    assert actline.evaluate(mice, tmp_path).scores.macro_f1 > 95


def test_place_heading_size_and_missing_points_do_not_matter(model, mice, first, tmp_path):
    x, y = (first.columns.get_level_values(3) == axis for axis in "xy")
    moved = first.copy()
    moved.loc[:, x], moved.loc[:, y] = 3 * first.loc[:, y].to_numpy() + 900, -3 * first.loc[:, x].to_numpy()
    moved.iloc[5::7, :2] = np.nan
    moved.to_csv(tmp_path / "day0.csv")
    expected = model.predict(next(mice.glob("day0*"))).changed(source="")
    assert actline.evaluate(expected, model.predict(tmp_path / "day0.csv")).scores.accuracy > 98


def test_another_frame_rate_gives_the_same_times(model, mice, first, tmp_path):
    first.iloc[::2].reset_index(drop=True).to_csv(tmp_path / "day0.csv")
    assert actline.evaluate(mice, model.predict(tmp_path / "day0.csv", fps=15)).scores.accuracy > 95


@pytest.mark.parametrize("form", ["table", "fixed", "semicolons", "slp", "analysis.h5", "analysis.csv", "npy"])
def test_every_tool_s_file_gives_the_same_poses(form, mice, first, tmp_path):
    expected = actline.read_poses(next(mice.glob("day0*")))
    path = tmp_path / {"table": "a.h5", "fixed": "a.h5", "semicolons": "a.csv"}.get(form, f"a.{form}")
    if form in ("table", "fixed"):
        first.to_hdf(path, key="df_with_missing", format=form)
    elif form == "semicolons":
        first.to_csv(path, sep=";", decimal=",", encoding="utf-16")
    elif form == "npy":
        np.save(path, expected.places)
    else:
        sleap = pytest.importorskip("sleap_io")
        tracks = [sleap.Track(name) for name in expected.subjects]
        video = sleap.Video("a.mp4", open_backend=False)
        labels = sleap.Labels.from_numpy(expected.places, [video], sleap.Skeleton(list(expected.points)), tracks)
        {"slp": sleap.save_slp, "analysis.h5": sleap.save_analysis_h5, "analysis.csv": sleap.save_csv}[form](
            labels, str(path)
        )
    assert pose_files(tmp_path) == {"a": path}
    read = actline.read_poses(path)
    np.testing.assert_allclose(read.places, expected.places, atol=1e-3)
    assert read.confidence.all() and (
        form == "npy" or (read.points, read.subjects) == (expected.points, expected.subjects)
    )


def test_code_in_an_hdf5_header_is_not_run(first, tmp_path):
    import h5py

    first.to_hdf(tmp_path / "a.h5", key="df_with_missing", format="table")
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file["df_with_missing/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(print, 0))
    with pytest.raises(ActlineError, match="only text is read"):
        actline.read_poses(tmp_path / "a.h5")


def test_other_skeletons_are_refused(model, mice, first, tmp_path):
    data = shutil.copytree(mice, tmp_path / "data")
    (file,) = data.glob("day3*")
    first.rename(columns={"ear": "paw"}).to_csv(file)
    with pytest.raises(ActlineError, match="lacks the points ear and has the further points paw"):
        model.predict(file)
    with pytest.raises(ActlineError, match=r"another skeleton than day0.*--points"):
        actline.train(data, tmp_path / "model", **QUICK)
    assert actline.inspect(data, fps=30, points=["snout", "tail"])["points"] == ["snout", "tail"]


def test_pose_files_need_a_rate_and_subjects_that_are_in_them(mice, tmp_path):
    with pytest.raises(ActlineError, match="--fps"):
        actline.inspect(mice)
    (tmp_path / "labels.csv").write_text((mice / "labels.csv").read_text().replace("white", "grey"))
    with pytest.raises(ActlineError, match=r"'grey' is not in the poses of day0, which has black, white"):
        actline.inspect(mice, fps=30, labels=tmp_path / "labels.csv")


def test_labels_without_a_subject_are_about_the_group(mice, first, tmp_path):
    truths = [truth.changed(subject="").flattened() for truth in actline.read_annotations(mice / "labels.csv")]
    actline.write_annotations(truths, tmp_path / "labels.csv")
    model = actline.train(mice, tmp_path / "model", labels=tmp_path / "labels.csv", split=1, **QUICK)
    first.to_csv(tmp_path / "a.csv")
    first.rename(columns={"black": "z"}).to_csv(tmp_path / "swapped.csv")
    assert model.scores.accuracy > 92 and model.predict(tmp_path / "a.csv").subjects == [""]
    assert spans(model.predict(tmp_path / "a.csv")) == spans(model.predict(tmp_path / "swapped.csv"))


def test_an_individual_that_is_never_labelled_is_only_context(mice, tmp_path):
    rows = [row for row in (mice / "labels.csv").read_text().splitlines() if "white" not in row]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    model = actline.train(mice, tmp_path / "model", labels=tmp_path / "labels.csv", split=1, **QUICK)
    assert model.scores.macro_f1 > 92
    assert actline.evaluate(mice, model.predict(next(mice.glob("day0*")))).scores.macro_f1 > 90


def test_extracted_features_train_a_model_that_reads_pose_files(model, mice, tmp_path):
    assert sorted(actline.extract(mice, tmp_path / "features", fps=30)) == [f"day{n}" for n in range(4)]
    again = actline.train(tmp_path / "features", tmp_path / "model", labels=mice / "labels.csv", split=1, **QUICK)
    assert spans(again.predict(next(mice.glob("day0*")))) == spans(model.predict(tmp_path / "features" / "day0.npy"))


def test_marks_of_the_arena_are_kept_apart(shared, tmp_path):
    shutil.copy(shared / "poses" / "deeplabcut.csv", tmp_path / "v.csv")
    (tmp_path / "labels.csv").write_text("video,start,end,label\nv,0,1,rear")
    found = actline.inspect(tmp_path, fps=25, unlabelled="background")
    assert {"tl", "tr", "bl", "br"} <= set(found["landmarks"]) and "nose" in found["points"]


def test_an_animal_s_file_beside_a_video_keeps_all_its_points(make_video, tmp_path):
    make_video(tmp_path / "v.mp4", ["still"], fps=20)
    points = ["snout", "left_shoulder", "left_elbow", "left_forepaw", "tail_base"]
    columns = pandas.MultiIndex.from_product(
        [["net"], points, ["x", "y", "likelihood"]], names=["scorer", "bodyparts", "coords"]
    )
    table = pandas.DataFrame(np.random.default_rng(0).uniform(0.5, 40, (20, 15)), columns=columns)
    (tmp_path / "poses").mkdir()
    table.to_hdf(tmp_path / "poses" / "vDLC_net.h5", key="df_with_missing", format="table")
    (file,) = actline.extract(tmp_path, tmp_path / "out", encoder="motion+pose").values()
    facts = json.loads(file.with_suffix(".features.json").read_text())
    assert facts["skeleton"]["points"] == sorted(points) and facts["encoder"] == "motion@1+body@1+place@1"
    table[:5].to_hdf(tmp_path / "poses" / "vDLC_net.h5", key="df_with_missing", format="table")
    with pytest.raises(ActlineError, match=r"poses for 5 frames, and .* has 20"):
        actline.extract(tmp_path, tmp_path / "short", encoder="pose")


@pytest.mark.parametrize("number", ["1e99", "9" * 400])
def test_a_place_beyond_all_numbers_is_refused(number, tmp_path):
    (path := tmp_path / "a.json").write_text(f'[{{"image_id": "0.jpg", "keypoints": [{number}{", 1" * 50}]}}]')
    with pytest.raises(actline.ActlineError, match="Export it again"):
        read_poses(path)
