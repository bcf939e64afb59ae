"""Nobody's own file is lost, and no folder or cache entry leads astray."""

import errno
import os
import shutil
import time

import numpy as np
import openpyxl
import pytest
import safetensors.numpy

import actline
from actline import ActlineError
from actline.core import cache
from actline.core.files import atomic, find_files
from actline.core.names import NameIndex


@pytest.mark.parametrize(("flag", "name"), [("--png", "a.png"), ("--overlay", "a.actions.mp4")])
def test_a_drawing_replaces_only_its_own_kind(flag, name, video_model, video_data, tmp_path, run):
    command = "predict", video_model, video_data / "a.mp4", "--out", tmp_path, flag
    assert run(*command)[0] == run(*command)[0] == 0
    (tmp_path / name).write_text("mine")
    status, _, message = run(*command, "--overwrite")
    assert (status, (tmp_path / name).read_text()) == (1, "mine") and name in message


def test_overwriting_keeps_a_persons_labels_but_not_old_guesses(video_model, video_data, tmp_path):
    mine = "start,end,label\n0,1,walk\n"
    (tmp_path / "a.csv").write_text(mine)
    (tmp_path / "b.csv").write_text("start,end,label,source\n0,1,walk,model\n")
    actline.predict(video_model, video_data, tmp_path, overwrite=True)
    assert {path.name: path.read_text() for path in tmp_path.glob("*.bak")} == {"a.csv.1.bak": mine}


@pytest.mark.parametrize("name", ["report.html", "model.json", "model.safetensors"])
def test_training_replaces_no_file_of_the_users(name, video_data, tmp_path, run):
    (tmp_path / name).write_text("mine")
    status, _, message = run("train", video_data, "--out", tmp_path, "--split", 1, "--epochs", 1, "--overwrite")
    assert (status, (tmp_path / name).read_text()) == (1, "mine") and name in message


def test_a_users_report_outlives_the_model_beside_it(video_model, video_data, tmp_path):
    model = shutil.copytree(video_model, tmp_path / "model")
    (model / "report.html").write_text("mine")
    actline.train(video_data, model, epochs=1, overwrite=True)
    assert (model / "report.html").read_text() == "mine"


@pytest.mark.parametrize("name", ["labels.csv", "walk_0000.mp4"])
def test_synth_replaces_only_what_it_rendered(name, write_bvh, tmp_path):
    (tmp_path / "motions.csv").write_text(f"file,label\n{write_bvh().name},walk")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(ActlineError, match="not written by actline"):
        actline.synthesise(tmp_path / "motions.csv", tmp_path / "out", per_class=1, seconds=2, overwrite=True)
    assert [(path.name, path.read_text()) for path in (tmp_path / "out").iterdir()] == [(name, "mine")]


def test_extract_replaces_no_array_of_the_users(video_data, tmp_path):
    np.save(tmp_path / "a.npy", np.ones((3, 2)))
    with pytest.raises(ActlineError, match="not written by actline"):
        actline.extract(video_data / "a.mp4", tmp_path, overwrite=True)
    assert np.load(tmp_path / "a.npy").shape == (3, 2)


def test_a_named_format_beats_the_suffix(video_data, tmp_path):
    actline.convert(video_data / "labels.csv", tmp_path / "o.csv", format="xlsx")
    with (tmp_path / "o.csv").open("rb") as file:
        assert openpyxl.load_workbook(file).active["D2"].value == "sideways"
    actline.convert(video_data / "labels.csv", tmp_path / "o.xlsx", format="tsv")
    assert (tmp_path / "o.xlsx").read_text().startswith("video\tstart\t")


def test_a_trimmed_array_has_its_own_length(video_model, video_data, tmp_path):
    (path,) = actline.extract(video_data / "a.mp4", tmp_path, encoder="motion").values()
    np.save(path, np.load(path)[:15])
    timeline = actline.load(video_model).predict(path)
    assert timeline.duration == timeline[-1].end == 1


def test_links_lead_to_each_folder_once(tmp_path):
    for name in ("data/a.mp4", "data/inner/b.mp4", "elsewhere/c.mp4", "beside.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for link, target in {"self": ".", "again": ".", "up": "..", "alias": "inner", "more": "../elsewhere"}.items():
        (tmp_path / "data" / link).symlink_to(target)
    found = [path.relative_to(tmp_path / "data").as_posix() for path in find_files(tmp_path / "data")]
    assert found == ["a.mp4", "inner/b.mp4", "more/c.mp4"]


def test_many_videos_of_one_stem_are_told_apart_by_their_folders():
    index = NameIndex(f"site/p{number}/video" for number in range(20_000))
    assert all(index.find(f"P{number}/video.mp4") == f"site/p{number}/video" for number in range(20_000))
    assert index.find("D:\\study\\site\\p7\\video.mp4") == "site/p7/video"
    with pytest.raises(ActlineError, match="and 19990 more"):
        index.find("video")


def test_a_full_disk_names_the_file(tmp_path):
    with pytest.raises(OSError, match=r"No space left.*result\.csv"), atomic(tmp_path / "result.csv"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("value", [np.nan, 123.0])
def test_damaged_weights_are_refused(value, video_model, tmp_path):
    path = shutil.copytree(video_model, tmp_path / "model") / "model.safetensors"
    weights = safetensors.numpy.load_file(path)
    weights["network.stages.0.embed.weight"][0, 0] = value
    safetensors.numpy.save_file(weights, path)
    with pytest.raises(ActlineError, match="damaged"):
        actline.load(path.parent)


class TestCache:
    @pytest.fixture
    def folder(self, tmp_path, monkeypatch):
        monkeypatch.setenv("ACTLINE_CACHE", str(tmp_path / "cache"))
        return tmp_path / "cache"

    @pytest.mark.parametrize(
        "damage",
        [
            lambda entry: os.truncate(entry / "rows.npy", 500),
            lambda entry: (entry / "rows.npy").write_bytes((entry / "rows.npy").read_bytes()[:-4] + b"oops"),
            lambda entry: (entry / "rows.npy").unlink(),
            lambda entry: (entry / "rows.features.json").unlink(),
        ],
    )
    def test_a_damaged_entry_is_made_again(self, damage, folder, video_data, tmp_path):
        (first,) = actline.extract(video_data / "a.mp4", tmp_path / "one").values()
        damage(next(folder.glob("features/*/rows.npy")).parent)
        (second,) = actline.extract(video_data / "a.mp4", tmp_path / "two").values()
        assert first.read_bytes() == second.read_bytes()

    def test_a_copy_that_was_cut_short_is_made_again(self, video_data, tmp_path):
        (path,) = actline.extract(video_data / "a.mp4", tmp_path).values()
        whole = path.read_bytes()
        os.truncate(path, 500)
        actline.extract(video_data / "a.mp4", tmp_path)
        assert path.read_bytes() == whole

    @pytest.fixture
    def add(self, folder, monkeypatch):
        """Uses an entry of 1,000 bytes, in a cache for three, two minutes after the last."""
        monkeypatch.setenv("ACTLINE_CACHE_GB", "0.0000035")
        clock = [time.time() + 1000]
        monkeypatch.setattr(cache.time, "time", lambda: clock[0])

        def add(key):
            clock[0] += 120
            path = cache.cached("features", key, ".bin", lambda to: to.write_bytes(bytes(1000)))
            os.utime(f"{path}.seal", (clock[0], clock[0]))
            return path

        return add

    def test_what_was_used_longest_ago_goes_first(self, add, folder, monkeypatch):
        monkeypatch.setattr(cache, "_IN_USE_S", 0)
        paths = {key: add(key) for key in "abca"}
        (folder / "features" / "notes.txt").write_text("mine")
        monkeypatch.setenv("ACTLINE_CACHE_GB", "0.0000025")
        cache.trim()
        assert [key for key, path in paths.items() if path.exists()] == ["a", "c"]
        assert (folder / "features" / "notes.txt").exists()

    def test_the_limit_is_kept_as_entries_come(self, folder, monkeypatch):
        monkeypatch.setenv("ACTLINE_CACHE_GB", "0.0000035")
        for key in range(9):
            path = cache.cached("features", key, ".bin", lambda to: to.write_bytes(bytes(1000)))
            os.utime(f"{path}.seal", (key, key))
        assert len(list(folder.glob("features/*.bin"))) == 3

    def test_what_a_run_holds_stays_until_it_ends(self, add):
        with cache.holding():
            paths = [add(key) for key in "abc"]
            os.environ["ACTLINE_CACHE_GB"] = "0.0000015"
            cache.trim()
            assert all(path.exists() for path in paths)
        assert [path.exists() for path in paths] == [False, False, True]

    def test_plain_arrays_need_none(self, make_data, tmp_path, monkeypatch):
        (tmp_path / "file").touch()
        monkeypatch.setenv("ACTLINE_CACHE", str(tmp_path / "file" / "cache"))
        data = make_data(tmp_path / "data")
        assert len(actline.crossval(data, epochs=1).folds) == 1
        actline.train(data, tmp_path / "model", epochs=1)
        assert len(actline.predict(tmp_path / "model", data / "features", tmp_path / "out")) == 4
