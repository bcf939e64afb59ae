"""Runs the manual's examples on tiny data, with training and rendering cut short."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import actline
from actline.api.clips import ClipTrainOptions
from actline.cli import app
from actline.segmentation import fitting
from actline.synth.settings import SynthSettings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\n)?```(sh|bash|python)\n(.*?)```", re.DOTALL)

SHORT_CLIP_TRAINING = {"epochs": 1, "joint_epochs": 1, "steps_per_epoch": 1, "domain_steps": 1, "generator_warm_up": 1}
SMALL_RENDERS = {"per_class": 2, "seconds": 3, "fps": 10, "workers": 1}


@pytest.fixture
def workspace(tmp_path, monkeypatch, video_data, video_model, write_bvh, make_mice):
    """What the examples take for granted."""
    monkeypatch.chdir(tmp_path)
    of = SynthSettings.of
    monkeypatch.setattr(fitting, "_UPDATES", 1)
    monkeypatch.setattr(fitting, "_FEWEST_EPOCHS", 1)
    monkeypatch.setattr(ClipTrainOptions, "of", lambda given, of=ClipTrainOptions.of: of(given | SHORT_CLIP_TRAINING))
    monkeypatch.setattr(
        SynthSettings,
        "of",
        lambda given: of(given | SMALL_RENDERS | ({"recordings": 2} if "recordings" in given else {})),
    )
    shutil.copytree(video_data, "videos")
    shutil.copytree(video_model, "model")
    shutil.copy("videos/labels.csv", "labels.csv")
    actline.write_annotations([actline.Timeline([actline.Segment(0, 1, "walk", "actions")], "a")], "session.eaf")
    labels = Path("labels.csv").read_text()
    (shutil.copytree(video_data, Path("falls")) / "labels.csv").write_text(
        labels.replace("upright", "falling").replace("person", "half").replace(",C", ",B")
    )
    (shutil.copytree(video_data, Path("lunch")) / "labels.csv").write_text(f"{labels}\na,0.5,2.5,talk,A")
    shutil.copytree(make_mice(Path("mice"), recordings=2, turns=4), "rats")
    Path("motions.csv").write_text(f"file,label,fps\n{write_bvh().name},walk,30\nwalk.bvh,run,90\n")
    actline.synthesise("motions.csv", "clips")
    shutil.copytree("clips", "test-clips")
    Path("new-videos").mkdir()
    shutil.copy("clips/walk_0000.mp4", "new-videos/friday.mp4")
    shutil.copy("clips/walk_0000.mp4", "my-video.mp4")


def commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        if "actline" in (words := shlex.split(line, comments=True)):
            yield words[words.index("actline") + 1 :]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
@pytest.mark.usefixtures("workspace")
def test_examples(page, run):
    names = {}
    for only_parsed, language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            code = compile(block, page.name, "exec")
            exec("" if only_parsed else code, names)
            continue
        for words in commands(block):
            if only_parsed:
                app.parse_args(words, exit_on_error=False)
            else:
                status, _, message = run(*words)
                assert status == 0, f"actline {shlex.join(words)}\n{message}"


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_is_current():
    made = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == made, "Run python docs/make_reference.py"


def test_the_keywords_are_current():
    script = runpy.run_path(str(ROOT / "docs" / "make_keywords.py"))
    assert script["TARGET"].read_text("utf-8") == script["keywords"](), "Run python docs/make_keywords.py"


@pytest.mark.parametrize("script", sorted((ROOT / "benchmarks").glob("*.py")), ids=lambda p: p.name)
def test_a_benchmark_finds_what_it_imports(script, monkeypatch):
    monkeypatch.syspath_prepend(script.parent)
    assert runpy.run_path(str(script))["__doc__"]
