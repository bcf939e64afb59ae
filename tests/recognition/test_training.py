import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch

from actline.api.clips import evaluate_clips, train_clips
from actline.api.sweep import sweep_clips
from actline.core.errors import ActlineError
from actline.metrics.confusion import Accuracy
from actline.recognition import stages
from actline.recognition.recogniser import Recogniser
from actline.recognition.samples import chunks
from actline.recognition.settings import ClipSettings
from actline.training import loop
from actline.video import write_video


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def config(path, settings):
    path.write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in settings.items()))
    return path


def test_a_recogniser_names_the_actions_of_a_new_person(run, model, clips, tmp_path):
    report = tmp_path / "report.html"
    status, out, _ = run("clips", "evaluate", model, clips, "--only", "person=di", "--json", "--report", report)
    scores = json.loads(out)
    assert (status, scores["balanced_accuracy"], scores["accuracy"], scores["count"]) == (0, 100, 100, 2)
    page = report.read_text()
    assert page.count("<img") == 2 * 3 * 2 and page.count("<circle") == 2 * 3 * 2 * 4


def test_frame_rate_and_length_do_not_matter(model, film, tmp_path):
    for fps, seconds in ((10, 2), (60, 1), (25, 7)):
        film(tmp_path / "a.mp4", "wave", 9, seconds, fps, tmp_path / "a.json")
        prediction = Recogniser.load(model).predict(tmp_path / "a.mp4", tmp_path / "a.json")
        assert (prediction.label, len(prediction.chunks)) == ("wave", max(1, seconds // 3))


def test_predictions_are_written_and_scored_again(run, model, clips, tmp_path):
    assert run("clips", "predict", model, clips, "--out", tmp_path)[0] == 0
    assert evaluate_clips(tmp_path / "predictions.csv", clips).videos == evaluate_clips(model, clips).videos
    assert run("clips", "predict", model, clips, "--out", tmp_path)[0] == 0
    status, _, error = run("clips", "predict", model, clips / "di_wave.mp4", "--out", tmp_path)
    assert status == 1 and "--overwrite" in error


def test_chunks_follow_the_paper():
    paper = ClipSettings.of({"preset": "paper"})
    assert chunks(200, paper) == [range(90), range(90, 180)]
    assert chunks(10, paper) == [range(10)]
    assert chunks(80, ClipSettings()) == [range(40), range(40, 80)]


def test_faulty_clips_are_counted_in_training_and_scored_in_evaluation(run, clips, film, tiny, tmp_path):
    data = shutil.copytree(clips, tmp_path / "data")
    (data / "broken.mp4").write_text("not a video")
    film(data / "short.mp4", "wave", 5, 0.05, poses=data / "poses/short.json")
    write_video(data / "empty.mp4", [np.zeros((72, 96, 3), np.uint8)] * 30, 20)
    (data / "poses/empty.json").write_text("[]")
    with (data / "labels.csv").open("a") as file:
        file.write("".join(f"\n{name}.mp4,wave,ed" for name in ("broken", "gone", "short", "empty")))
    flags = "--config", config(tmp_path / "tiny.toml", tiny), "--modalities", "H", "L", "--no-generation"
    status, _, notes = run("clips", "train", data, "--out", tmp_path / "model", *flags)
    assert status == 0 and "cannot be read: 2 (broken, gone)" in notes
    card = json.loads((tmp_path / "model/model.json").read_text())
    assert card["clips"] == {"used": 9, "unreadable": 2, "nobody": 1, "short": 1}
    scores = evaluate_clips(tmp_path / "model", data).summary()
    assert [scores[key] for key in ("count", "unreadable", "nobody", "short")] == [12, 2, 1, 1]
    assert scores["confusion"][scores["labels"].index("wave")][scores["labels"].index("(no answer)")] == 3


@pytest.mark.parametrize("stage", [stages.ClassifierStage, stages.JointStage])
def test_a_resumed_run_repeats_an_unbroken_one(clips, tiny, tmp_path, monkeypatch, stage):
    settings = tiny | {"generation": True, "modalities": "L+RGB", "validation": "person=di"}
    train_clips(clips, tmp_path / "whole", **settings)

    def stop(task, runtime, done, update=loop._update):
        if isinstance(task, stage) and done >= 0.5:
            raise KeyboardInterrupt
        update(task, runtime, done)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "CHECKPOINT_EVERY_S", -1)
        patch.setattr(loop, "_update", stop)
        train_clips(clips, tmp_path / "broken", **settings)
    with pytest.raises(ActlineError, match="--resume"):
        train_clips(clips, tmp_path / "broken", **settings)
    train_clips(clips, tmp_path / "broken", resume=True, **settings)
    for part in (".", "generator"):
        assert weights(tmp_path / "broken" / part) == weights(tmp_path / "whole" / part)


def test_two_processes_give_the_weights_of_two_batches_a_step(clips, tiny, tmp_path):
    settings = tiny | {"modalities": "L", "generation": True, "precision": "float32", "freeze_statistics": False}
    train_clips(clips, tmp_path / "one", batches_per_step=2, **settings)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = ["clips", "train", clips, "--out", tmp_path / "two", "--config", config(tmp_path / "c.toml", settings)]
    subprocess.run([*torchrun, "--nproc-per-node=2", "-m", "actline", *command], check=True, timeout=300)
    one, two = (safetensors.torch.load(weights(tmp_path / name)) for name in ("one", "two"))
    # Batch statistics are those of the first process.
    torch.testing.assert_close(one["head.weight"], two["head.weight"], atol=2e-3, rtol=0)


@pytest.mark.skipif(sys.platform != "linux", reason="Loaders are forked")
def test_loaders_give_the_weights_of_none(clips, tiny, tmp_path, monkeypatch):
    train_clips(clips, tmp_path / "alone", **tiny | {"generation": True})
    monkeypatch.setattr(stages, "spare_cores", lambda _: 2)
    train_clips(clips, tmp_path / "helped", **tiny | {"generation": True})
    assert weights(tmp_path / "helped") == weights(tmp_path / "alone")


def test_test_labels_do_not_reach_the_weights(clips, tiny, tmp_path):
    for name, labels in (("right", ["stride", "wave"]), ("swapped", ["wave", "stride"])):
        rows = [f"{person}_{a},{a},{split}" for person, split in (("ann", "train"), ("bo", "val")) for a in labels]
        rows += [f"cy_stride,{labels[0]},test", f"cy_wave,{labels[1]},test"]
        (tmp_path / "labels.csv").write_text("\n".join(["video,label,split", *rows]))
        train_clips(clips, tmp_path / name, labels=tmp_path / "labels.csv", modalities="L", **tiny)
    assert weights(tmp_path / "right") == weights(tmp_path / "swapped")


def test_the_paper_preset_keeps_the_epoch_that_validates_best(clips, tiny, tmp_path, monkeypatch):
    settings = tiny | {"preset": "paper", "generation": False, "validation": "person=di", "steps_per_epoch": None}
    for name, scores in (("second", [10, 90]), ("best", [10, 90, 50])):
        turns = iter(scores)
        monkeypatch.setattr(Accuracy, "of", lambda *_, turns=turns: Accuracy(next(turns), 0, 0, {}, [], []))
        train_clips(clips, tmp_path / name, **settings | {"epochs": len(scores)})
    assert weights(tmp_path / "best") == weights(tmp_path / "second")


def test_a_sweep_shares_its_stages_and_goes_on_from_shards(run, clips, tiny, tmp_path):
    out, settings = tmp_path / "sweep", tiny | {"only": "person!=di"}
    sweep_clips(clips, out, sets=["H", "L+OF"], test_only="person=di", shard="1/2", **settings)
    made = (out / "L+OF/generated/model.json").stat().st_mtime_ns
    assert not (out / "H").exists() and not (out / "results.csv").exists()
    flags = "--config", config(tmp_path / "c.toml", settings), "--test-only", "person=di"
    status, table, _ = run("clips", "sweep", clips, "--out", out, "--sets", "H", "L+OF", *flags)
    assert status == 0 and [line.split()[0] for line in table.splitlines()[1:]] == ["Source", "H", "L+OF", "Mean"]
    assert (out / "L+OF/generated/model.json").stat().st_mtime_ns == made
    assert len((out / "results.csv").read_text().splitlines()) == 5
    assert len([path for path in out.glob("domains-*") if path.is_dir()]) == 1
    train_clips(clips, tmp_path / "alone", modalities="H", generation=True, **settings)
    assert weights(tmp_path / "alone") == weights(out / "H/generated")


def test_a_sweep_never_scores_its_training_clips(clips, tmp_path):
    with pytest.raises(ActlineError, match="has no test split"):
        sweep_clips(clips, tmp_path)
    with pytest.raises(ActlineError, match="would be trained on"):
        sweep_clips(clips, tmp_path, test_only="person=di")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--modalities", "depth"], "choose from heatmap"),
        (["--only", "label=wave"], "two classes or more"),
        (["--only", "who=ann"], "label, person"),
        (["--validation", "person=zed"], "ann, bo, cy, di"),
        (["--validation", "label=wave"], "two classes or more"),
    ],
)
def test_mistakes_are_explained(run, clips, tmp_path, flags, message):
    status, _, error = run("clips", "train", clips, "--out", tmp_path / "model", *flags)
    assert status != 0 and message in " ".join(error.replace("│", "").split())


def test_clips_without_people_are_learned_from_their_pictures(make_video, tiny, tmp_path, caplog):
    for action in ("sideways", "upright"):
        make_video(tmp_path / "data" / action / "1.mp4", [action])
        (tmp_path / "data" / "poses" / action).mkdir(parents=True)
        (tmp_path / "data" / "poses" / action / "1.json").write_text("[]")
    recogniser = train_clips(tmp_path / "data", tmp_path / "model", **tiny)
    assert recogniser.settings.modalities == ("flow", "rgb") and "No person is found" in caplog.text
