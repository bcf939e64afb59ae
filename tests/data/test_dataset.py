import shutil

import numpy as np
import pytest

from actline.core.errors import ActlineError, Problems
from actline.data import dataset as datasets
from actline.data.options import DataOptions


def open_dataset(data, labels=None, **flags):
    return datasets.open_dataset(data, DataOptions.of(flags, {"labels": labels}))


def spans(dataset, name):
    return [(round(s.start, 3), round(s.end, 3), s.label) for s in dataset.recordings[name].truth]


def arrays(folder, shapes, labels):
    for name, shape in shapes.items():
        np.save(folder / f"{name}.npy", np.ones(shape, np.float16))
    (folder / "labels.csv").write_text(labels)
    return folder


@pytest.mark.parametrize("frames_first", [False, True])
def test_arrays_are_read_either_way_round(frames_first, make_data, tmp_path):
    dataset = open_dataset(make_data(tmp_path, width=1024, frames_first=frames_first))
    assert (dataset.width, dataset.features_first) == (1024, not frames_first)


@pytest.mark.parametrize("shape", [(100, 32), (32, 100), (100, 500), (500, 100)])
def test_labels_tell_the_axes_of_equal_arrays_apart(shape, tmp_path):
    arrays(tmp_path, {"a": shape}, "video,start_frame,end_frame,label\na,10,100,x")
    assert open_dataset(tmp_path).width == sum(shape) - 100


@pytest.mark.parametrize("span", ["10,40", "90,100"])
def test_arrays_that_fit_either_way_ask_for_the_layout(span, tmp_path):
    arrays(tmp_path, {"a": (100, 500)}, f"video,start_frame,end_frame,label\na,{span},x")
    with pytest.raises(ActlineError, match="--layout"):
        open_dataset(tmp_path)
    assert open_dataset(tmp_path, layout="features-first").width == 100


def test_lists_as_found_in_the_wild(make_data, tmp_path):
    data = make_data(tmp_path)
    for part, suffix in (("features", "npy"), ("groundTruth", "txt")):
        (data / part / f"v3.{suffix}").rename(data / part / f"v3.take.2.{suffix}")
    (data / "splits/train.split1.bundle").write_bytes(
        b"#bundle\r\n./data/groundTruth/v1.txt\r\n\r\nv2\r\nv3.take.2.txt"
    )
    split = open_dataset(data).splits[1]
    assert (split.train, split.test) == (["v1", "v2", "v3.take.2"], ["v0"])


@pytest.mark.parametrize("extra", [-8, 7])
def test_lengths_a_few_frames_off_are_aligned_with_a_notice(extra, make_data, tmp_path, caplog):
    path = make_data(tmp_path) / "features/v1.npy"
    frames = np.load(path).shape[1]
    np.save(path, np.zeros((12, frames + extra)))
    assert open_dataset(tmp_path).recordings["v1"].truth.extent == min(frames, frames + extra)
    assert f"v1 has {frames + extra} frames and labels for {frames}" in caplog.text


def test_one_check_lists_every_problem(make_data, tmp_path):
    data = make_data(tmp_path, videos=7)
    np.save(data / "features/v1.npy", np.load(data / "features/v1.npy").repeat(2, 1))
    np.save(data / "features/v2.npy", np.load(data / "features/v2.npy") * np.nan)
    np.save(data / "features/v3.npy", np.load(data / "features/v3.npy")[:11])
    (data / "features/v4.npy").unlink()
    (data / "features/v6.npy").write_bytes(b"")
    lines = (data / "groundTruth/v5.txt").read_text().split()
    (data / "groundTruth/v5.txt").write_text("\n".join([*lines[:2], "puor", *lines[3:]]))
    (data / "splits/test.split1.bundle").write_text("v0.txt\nv5.txt\nv9.txt\n")
    with pytest.raises(Problems) as caught:
        open_dataset(data)
    for text in ("another rate", "v2.npy has NaN", "v3.npy has the shape", "'v4' is not in", "v6.npy is cut short"):
        assert text in str(caught.value)
    for text in ("v5.txt:3: 'puor' is not in", "'v5' in both training and test", "test.split1.bundle:3: 'v9.txt'"):
        assert text in str(caught.value)


def test_gaps_are_background_and_unlabelled_videos_are_left_out(video_data, tmp_path, caplog):
    (tmp_path / "l.csv").write_text("video,start,end,label\na.mp4,1,2,x")
    dataset = open_dataset(video_data, tmp_path / "l.csv")
    assert spans(dataset, "a") == [(0, 1, "background"), (1, 2, "x"), (2, 3, "background")]
    assert list(dataset.recordings) == ["a"] and "no labels: b, c" in caplog.text


@pytest.mark.parametrize(("fps", "expected"), [(None, (1, 2, "x")), (50, (0.5, 1, "x"))])
def test_frame_numbers_count_at_the_videos_rate_unless_told(fps, expected, video_data, tmp_path):
    (tmp_path / "l.csv").write_text("video,start_frame,end_frame,label\na,25,50,x")
    assert spans(open_dataset(video_data, tmp_path / "l.csv", fps=fps), "a")[1] == expected


def test_labels_past_the_end(video_data, tmp_path, caplog):
    (tmp_path / "a.csv").write_text("start,end,label\n1,3.5,x")
    assert spans(open_dataset(video_data, tmp_path / "a.csv"), "a")[-1] == (1, 3, "x")
    assert "is cut where a ends" in caplog.text
    (tmp_path / "a.csv").write_text("start,end,label\n25,50,x")
    with pytest.raises(ActlineError, match=r"a\.csv:2.*--unit frames"):
        open_dataset(video_data, tmp_path / "a.csv")


def test_seconds_need_the_features_rate(tmp_path):
    arrays(tmp_path, {"a": (30, 4), "b": (40, 4)}, "video,start,end,label\na,1,2,x\nb,0,1,x")
    with pytest.raises(ActlineError, match="--fps"):
        open_dataset(tmp_path)
    assert spans(open_dataset(tmp_path, fps=10), "a")[-1] == (2, 3, "background")


def test_overlaps_are_kept_unless_a_rule_is_given(shared):
    labels = shared / "home" / "segments.csv"
    assert spans(open_dataset(shared / "home", labels), "Subject 1/ADL/10") == [(0, 2.5, "Reading"), (0, 3, "Walking")]
    dataset = open_dataset(shared / "home", labels, overlaps="later", group="subject")
    assert spans(dataset, "Subject 1/ADL/10")[:2] == [(0, 2.5, "Reading"), (2.5, 3, "Walking")]
    assert [len(split.test) for split in dataset.splits.values()] == [5, 4]


def test_a_video_with_a_label_for_each_frame(shared):
    dataset = open_dataset(shared / "gtea-video", shared / "gtea-video" / "S1_Cheese_C1.txt")
    assert "take" in dataset.recordings["S1_Cheese_C1"].truth.labels


def test_a_path_in_a_name_reaches_nothing_outside(video_data, tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copy(video_data / "a.mp4", tmp_path / "data")
    shutil.copy(video_data / "b.mp4", tmp_path)
    (tmp_path / "data/labels.csv").write_text("video,start,end,label\n../b.mp4,0,1,x")
    with pytest.raises(ActlineError, match="is not in"):
        open_dataset(tmp_path / "data")


def test_two_spellings_of_a_label_are_not_two_classes(video_data, tmp_path):
    (tmp_path / "l.csv").write_text("video,start,end,label\na,0,1,walk\nb,0,1,Walk")
    with pytest.raises(ActlineError, match=r"l\.csv:3 has 'Walk'.*Spell them alike"):
        open_dataset(video_data, tmp_path / "l.csv")
