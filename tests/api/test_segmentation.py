import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import actline

QUICK = ["--epochs", "2", "--levels", "2", "--width", "8"]


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.mark.parametrize("model", ["default", "dtgrm", "mstcn"])
def test_train_predict_evaluate_on_features(model, make_data, tmp_path, run):
    data, size = make_data(tmp_path / "data"), ["--levels", 2, "--stages", 1, "--epochs", 80]
    assert run("train", data, "--out", tmp_path / "model", "--split", 1, "--model", model, *size)[0] == 0
    assert (tmp_path / "model" / "report.html").exists()
    assert run("predict", tmp_path / "model", data / "features" / "v0.npy", "--out", tmp_path / "out")[0] == 0
    assert (tmp_path / "out" / "v0.csv").read_text(encoding="utf-8-sig").startswith("video,start_frame,end_frame,label")
    assert json.loads(run("evaluate", data, tmp_path / "out", "--split", 1, "--json")[1])["accuracy"] > 90


def test_a_model_and_one_new_video_give_a_timeline(video_model, make_video, tmp_path, run):
    model, video = shutil.copytree(video_model, tmp_path / "model"), tmp_path / "new.mp4"
    make_video(video, ["upright", "still", "sideways", "sideways"], fps=30)
    extras = ["--png", "--overlay", "--report", tmp_path / "r.html", "--summary", tmp_path / "out" / "s.csv"]
    assert run("predict", model, video, "--out", tmp_path / "out", *extras)[0] == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"new.csv", "new.png", "new.actions.mp4", "s.csv"}
    (tmp_path / "truth.csv").write_text("start,end,label\n0,1,upright\n2,4,sideways")
    assert actline.evaluate(tmp_path / "truth.csv", tmp_path / "out").scores.f1[50] == 100


@pytest.mark.parametrize("format", ["csv", "xlsx", "json", "frames", "elan", "vtt", "label-studio"])
def test_every_format_scores_alike_and_can_be_written_twice(format, video_model, video_data, tmp_path):
    for _ in range(2):
        actline.predict(video_model, video_data, tmp_path, format=format)
    assert actline.evaluate(video_data, tmp_path, fps=25).scores.f1[50] == 100


def test_a_corrected_timeline_is_not_overwritten_unasked(video_model, video_data, tmp_path, run):
    (tmp_path / "a.csv").write_text("mine")
    status, _, message = run("predict", video_model, video_data, "--out", tmp_path)
    assert (status, (tmp_path / "a.csv").read_text()) == (1, "mine") and "--overwrite" in message
    assert run("predict", video_model, video_data, "--out", tmp_path, "--overwrite")[0] == 0


@pytest.mark.parametrize("command", ["extract", "predict"])
def test_one_bad_video_does_not_stop_the_others(command, video_model, video_data, tmp_path, run):
    videos = shutil.copytree(video_data, tmp_path / "videos")
    (videos / "a.mp4").write_text("broken")
    status, _, message = run(command, *[video_model] * (command == "predict"), videos, "--out", tmp_path / "out")
    assert status == 1 and "a.mp4" in message
    assert {path.name[0] for path in (tmp_path / "out").iterdir()} == {"b", "c"}


def test_extracted_features_train_the_same_model_which_reads_video(video_data, tmp_path):
    actline.extract(video_data, tmp_path / "features")
    segmenter = actline.train(tmp_path / "features", tmp_path / "one", labels=video_data / "labels.csv", epochs=2)
    actline.train(video_data, tmp_path / "two", epochs=2)
    assert weights(tmp_path / "one") == weights(tmp_path / "two")
    assert segmenter.predict(video_data / "a.mp4") == segmenter.predict(tmp_path / "features" / "a.npy")


@pytest.mark.parametrize("model", ["default", "dtgrm"])
def test_test_data_never_reaches_the_weights(model, make_data, tmp_path, run):
    data = make_data(tmp_path / "data")
    (data / "mapping.txt").unlink()
    run("train", data, "--out", tmp_path / "one", "--split", 1, "--model", model, *QUICK)
    lines = (data / "groundTruth/v0.txt").read_text().replace("cut", "new").split()
    (data / "groundTruth/v0.txt").write_text("\n".join(np.random.default_rng(0).permutation(lines)))
    np.save(data / "features/v0.npy", np.load(data / "features/v0.npy") * 9)
    _, _, notes = run("train", data, "--out", tmp_path / "two", "--split", 1, "--model", model, *QUICK)
    assert weights(tmp_path / "one") == weights(tmp_path / "two")
    assert "No training video has 'new'" in notes


def test_unchecked_predictions_are_not_learned(video_data, tmp_path):
    for name in ("one", "two"):
        (tmp_path / "l.csv").write_text(
            f"video,start,end,label,source\na,0,1,x,\na,1,3,{name},model\nb,0,3,{name},model"
        )
        assert actline.train(video_data, tmp_path / name, labels=tmp_path / "l.csv", epochs=2).labels == ["x"]
    assert weights(tmp_path / "one") == weights(tmp_path / "two")


def test_crossval_leaves_each_group_out(video_data, run):
    result = json.loads(run("crossval", video_data, "--group", "person", "--json", *QUICK)[1])
    assert [fold["name"][-8:] for fold in result["folds"]] == ["person A", "person B", "person C"]
    assert result["mean"]["accuracy"] == pytest.approx(np.mean([fold["accuracy"] for fold in result["folds"]]))


def test_flags_overrule_the_file_which_overrules_the_recipe(make_data, tmp_path, run):
    (tmp_path / "s.toml").write_text('model = "dtgrm"\nepochs = 9\nlambda-c = 0.25')
    run("train", make_data(tmp_path / "data"), "--out", tmp_path / "m", "--config", tmp_path / "s.toml", *QUICK)
    settings = json.loads(run("inspect", tmp_path / "m", "--json")[1])["settings"]
    assert (settings["epochs"], settings["lambda_c"], settings["layer"]) == (2, 0.25, "graphs")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--epochs 0", "epochs"),
        ("--order 4", "odd"),
        ("--split 7", "Choose from: 1"),
        ("--device tpu", "cpu"),
        ("--model x", "dtgrm"),
    ],
)
def test_a_mistake_gets_a_message(flags, message, make_data, tmp_path, run):
    status, _, printed = run("train", make_data(tmp_path / "data"), "--out", tmp_path / "m", *flags.split())
    assert status != 0 and message in printed


def test_an_unknown_keyword_gets_a_suggestion(tmp_path):
    with pytest.raises(actline.ActlineError, match=r"'epoch'.*epochs"):
        actline.train(tmp_path, tmp_path / "m", epoch=3)


def test_a_model_is_not_overwritten_unasked(video_model, video_data, run):
    before = weights(video_model)
    for flags in ([], ["--resume"]):
        assert "--overwrite" in run("train", video_data, "--out", video_model, *QUICK, *flags)[2]
    assert weights(video_model) == before


@pytest.mark.parametrize(
    ("frames", "message"), [(97, "aligned"), (104, "aligned"), (50, "another rate"), (200, "another rate")]
)
def test_predictions_of_another_length(frames, message, tmp_path, run):
    (tmp_path / "truth.txt").write_text("a\n" * 40 + "b\n" * 60)
    (tmp_path / "guess").write_text("### Frame level recognition: ###\n" + "a " * 40 + "b " * (frames - 40))
    status, printed, notes = run("evaluate", tmp_path / "truth.txt", tmp_path / "guess", "--json")
    assert message in notes
    assert json.loads(printed)["accuracy"] == 100 if message == "aligned" else status == 1


def test_a_split_needs_all_its_predictions(make_data, tmp_path, run):
    data = make_data(tmp_path)
    status, _, message = run("evaluate", data, data / "groundTruth" / "v1.txt", "--split", 1)
    assert status == 1 and "no prediction for v0" in message


def test_inspect(video_data, run):
    video, data, labels = (
        json.loads(run("inspect", video_data / name, "--json")[1]) for name in ("a.mp4", "", "labels.csv")
    )
    assert (video["frames"], video["width"], video["height"], video["duration"]) == (75, 64, 48, pytest.approx(3))
    assert (data["labels"]["background"], labels["segments"]) == ({"segments": 3, "time": 3}, 6)


def test_scoring_and_help_never_load_pytorch(video_data):
    labels = str(video_data / "labels.csv")
    code = f"from actline.cli import main; import sys; main(['evaluate', *[{labels!r}] * 2]); main(['train', '--help'])"
    done = subprocess.run([sys.executable, "-c", code + "; sys.exit('torch' in sys.modules)"], capture_output=True)
    assert done.returncode == 0 and b"100.00" in done.stdout and b"--lambda-c" in done.stdout


def test_the_demo(tmp_path, run):
    status, printed, _ = run("demo", "--out", tmp_path)
    assert status == 0 and str(tmp_path / "report.html") in printed
    *_, accuracy, macro_f1, kappa = map(float, printed.splitlines()[1].split()[-7:])
    assert accuracy > 80 and macro_f1 > 80 and kappa > 0.8


def test_replacing_a_model_takes_its_encoder_along(video_data, tmp_path):
    for encoder in ("scene", "motion", "scene"):
        actline.train(video_data, tmp_path / "model", encoder=encoder, epochs=1, levels=1, held_out=0, overwrite=True)
        assert (tmp_path / "model" / "encoder").exists() == (encoder == "scene")
