"""What the Python API and the command line promise, whatever the job."""

import inspect
import json
import shutil
import subprocess
import sys

import pytest

import actline
from actline import ActlineError, Segment, Timeline
from actline.segmentation.settings import Recipe

QUICK = ["--epochs", 1, "--levels", 1, "--width", 4]


def test_a_type_checker_knows_the_names_and_the_keywords(tmp_path):
    lines = [
        "import actline",
        'reveal_type(actline.evaluate("a", "b", fps=25).scores.accuracy)',
        'actline.train("a", out="b", epochs=3, model="dtgrm", track="hands")',
        'actline.review("a", port=0)',
        'actline.train("a", "b", epoch=3)',
        'actline.train_clips("a", "b", preset="desktop")',
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", tmp_path / "use.py"]  # with the linter's options, and so with its cache
    said = subprocess.run(command, capture_output=True, text=True).stdout
    faulty = {line.split(":")[1] for line in said.splitlines() if ": error:" in line}
    assert 'float"' in said and faulty == {"5", "6"}


def test_signatures_show_the_settings():
    assert inspect.signature(actline.train).parameters["learning_rate"].default == 3e-3
    assert "port" in inspect.signature(actline.review).parameters


def test_review_stays_callable_once_its_package_is_imported(tmp_path):
    import actline.review.server

    with pytest.raises(ActlineError, match="holds no videos"):
        actline.review(tmp_path)


def test_a_named_recipe_is_that_recipe_however_it_is_made():
    recipe = Recipe(model="dtgrm", epochs=3)
    assert (recipe.layer, recipe.stages, recipe.given()) == ("graphs", 3, {"model": "dtgrm", "epochs": 3})


def test_functions_take_objects(video_model, video_data, tmp_path):
    segmenter = actline.load(video_model)
    (timeline,) = actline.predict(segmenter, video_data / "a.mp4", tmp_path)
    assert actline.evaluate(actline.read_annotations(video_data / "labels.csv"), [timeline]).scores.f1[50] == 100
    assert actline.evaluate(Timeline([Segment(0, 4, "a")]), Timeline([Segment(0, 3, "a")])).scores.accuracy == 75
    (tmp_path / "f.txt").write_text("a\n" * 50)
    assert actline.read_annotations(tmp_path / "f.txt", fps=25)[0].extent == 2


def test_training_on_a_split_gives_its_scores(video_data, tmp_path, run):
    scores = actline.train(video_data, tmp_path / "one", split=1, epochs=1, levels=1, width=4).scores
    printed = run("train", video_data, "--out", tmp_path / "two", "--split", 1, "--json", *QUICK)[1]
    summary = json.loads(printed)
    actions = summary.pop("actions")
    assert summary == {"model": str(tmp_path / "two"), **scores.headline(), "failing": scores.failing}
    assert {label: own["f1"] for label, own in actions.items()} == {a: own.f1 for a, own in scores.actions.items()}


def test_predict_prints_json_that_can_be_read_back(video_model, video_data, tmp_path, run):
    (tmp_path / "p.json").write_text(run("predict", video_model, video_data, "--json")[1])
    assert actline.read_annotations(tmp_path / "p.json") == actline.predict(video_model, video_data)


def test_help_has_the_everyday_flags_first(run):
    printed = run("train", "--help")[1]
    places = [printed.index(text) for text in ("--out", "--encoder", "--epochs", "Reading annotations", "--lambda-c")]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("synth m.csv --out o --seconds 0.4", "'seconds' is 0.4: give at least 0.5."),
        ("synth m.csv --out o --width 33", "'width' is 33: give a multiple of 2."),
        ("extract v --out o --rate nan", "give a finite number."),
        ("clips train c --out o --modalities sound", "choose from heatmap"),
    ],
)
def test_a_bad_setting_is_explained_in_our_words(command, message, run):
    status, _, printed = run(*command.split())
    assert status == 1 and message in printed and "should" not in printed


@pytest.mark.parametrize("command", ["train", "crossval", "predict", "evaluate", "clips"])
def test_a_report_is_drawn_again_and_another_page_needs_overwrite(command, video_model, video_data, tmp_path, run):
    (tmp_path / "p.csv").write_text("video,predicted,truth\na,x,x")
    words = {
        "train": ["train", video_data, "--out", tmp_path / "model", "--split", 1, "--resume", *QUICK],
        "crossval": ["crossval", video_data, *QUICK],
        "predict": ["predict", video_model, video_data, "--out", tmp_path / "out"],
        "evaluate": ["evaluate", video_data, video_data / "labels.csv"],
        "clips": ["clips", "evaluate", tmp_path / "p.csv"],
    }[command] + ["--report", page := tmp_path / "r.html"]
    page.write_text("mine")
    assert "--overwrite" in run(*words)[2] and page.read_text() == "mine"
    assert run(*words, "--overwrite")[0] == run(*words)[0] == 0
    assert "actline" in page.read_text()


@pytest.mark.parametrize(("command", "name"), [("poses", "b.json"), ("preview", "b.modalities.mp4")])
def test_clips_commands_go_on_where_they_stopped(command, name, video_data, tmp_path, run):
    videos = shutil.copytree(video_data, tmp_path / "videos")
    assert run("clips", command, videos, "--out", tmp_path / "out")[0] == 0
    (tmp_path / "out" / name).unlink()
    assert run("clips", command, videos, "--out", tmp_path / "out")[0] == 0
    assert len(list((tmp_path / "out").iterdir())) == 3
