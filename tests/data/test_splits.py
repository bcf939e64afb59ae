import shutil

import av
import numpy as np
import pytest

import actline
from actline import ActlineError


def folds(folder, people, column="person", **flags):
    for number in range(len(people)):
        np.save(folder / f"v{number:02}.npy", np.random.default_rng(number).random((30, 4), np.float32))
    rows = [f"v{number:02},0,30,sit,{person}" for number, person in enumerate(people)]
    (folder / "labels.csv").write_text("\n".join([f"video,start_frame,end_frame,label,{column}", *rows]))
    result = actline.crossval(folder, epochs=1, levels=1, width=4, **flags)
    return ["".join(people[int(truth.video[1:])] for truth in fold.truth) for fold in result.folds.values()]


@pytest.mark.parametrize("column", ["person", "Participant ID", "subject"])
def test_a_person_stays_in_one_fold(column, tmp_path):
    assert folds(tmp_path, "aabbbc", column) == ["aa", "bbb", "c"]


def test_many_people_make_five_folds(tmp_path):
    assert folds(tmp_path, "aabcdefghijk") == ["aafk", "bg", "ch", "di", "ej"]


def test_people_can_be_mixed_on_request(tmp_path):
    assert folds(tmp_path, "aabbbc", group="none") == ["ac", "a", "b", "b", "b"]


def test_a_video_of_nobody_known_stops_scoring_but_not_training(tmp_path):
    with pytest.raises(ActlineError, match="v02 has no person"):
        folds(tmp_path, ["a", "b", ""])
    assert actline.train(tmp_path, tmp_path / "model", epochs=1).labels == ["sit"]


def remux(source, target):
    with av.open(source) as old, av.open(target, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in (packet for packet in old.demux() if packet.size):
            packet.stream = stream
            new.mux(packet)


@pytest.mark.parametrize(("copy", "name"), [(shutil.copy, "v1.mp4"), (remux, "v1.mov")])
def test_a_test_video_that_is_a_training_video_is_refused(copy, name, video_data, tmp_path, run):
    shutil.copy(video_data / "a.mp4", tmp_path / "v0.mp4")
    copy(tmp_path / "v0.mp4", tmp_path / name)
    (tmp_path / "labels.csv").write_text("video,start,end,label\nv0,0,1.5,a\nv0,1.5,3,b\nv1,0,1,a\nv1,1,3,b")
    for command in (["train", "--out", tmp_path / "model", "--split", 1], ["crossval"]):
        status, _, message = run(command[0], tmp_path, *command[1:], "--epochs", 1)
        assert status == 1 and "v0 is a copy of the training video v1" in message
