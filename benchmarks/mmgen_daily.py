"""Scores each modality with and without generated domains: trained on rendered homes, tested on real ones.

python benchmarks/mmgen_daily.py MOTIONS SETS SCRATCH

MOTIONS is the table that `recipes/daily_living.py` writes. The real clips are cut from `falls` and `room`, and are at
most two seconds long. Run again, it keeps what is finished.
"""

import itertools
import json
import shutil
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

import pandas

import actline
from actline.core.workers import side_by_side
from actline.data.clips import ClipOptions, open_clips
from actline.data.recording import paths_of
from actline.recognition.modalities.footage import prepare_all
from actline.recognition.plan import Plan
from actline.recognition.settings import ClipSettings
from actline.recognition.training import save_domain_classifier, train_recogniser
from actline.training.options import RunOptions
from actline.video import VideoReader, write_video

FPS, CLIP_S, SHORTEST_S, MOST_OF_A_CLASS = 12, 2, 0.9, 40
RENDERED = dict.fromkeys(["walking", "standing", "sitting", "bending", "sitting down"], "upright")
RENDERED |= {"falling": "falling", "lying": "lying", "lying down": "getting_down"}
REAL = {"not_lying": "upright", "walk": "upright", "sit": "upright", "sleeping": "lying", "fallen": "lying"}
REAL |= {"lie_down": "getting_down"} | {label: label for label in ("falling", "lying", "getting_down")}
TESTS = ["exact", "estimated", "falls-A", "falls-B", "room"]
MODALITIES, SEEDS = ["H", "L", "OF", "RGB"], range(3)
PLAIN = {"augmentation": "paper"}
QUICKER = {"joint_learning_rate": 1e-3}
BOLD = QUICKER | {"distance_weight": 10, "cycle_weight": 3}
UNHEEDED = QUICKER | {"source_share": 1, "generator_warm_up": 0, "generator_width": 1}
# The model that each goes on from, if it has a last stage; and its settings.
VARIANTS = {
    "source": (None, {}),
    "generated": ("source", {}),
    "bold": ("source", BOLD),
    "plain": (None, PLAIN),
    "plain-generated": ("plain", PLAIN),
    "plain-control": ("plain", PLAIN | UNHEEDED),
    "plain-bold": ("plain", PLAIN | BOLD),
}


def render(motions, scratch):
    """Renders clips to train on, and others to test on: with their exact poses, and without, so these are estimated."""
    table = pandas.read_csv(motions)
    table = table.assign(label=table.label.map(RENDERED)).dropna(subset="label")
    made = table[table.file.str.startswith("actline:")]  # as several performers, to count for as much as the takes
    table = pandas.concat([table.drop(made.index), *(made.assign(performer=made.file + str(n)) for n in range(3))])
    table.to_csv(scratch / "motions.csv", index=False)
    actline.synthesise(scratch / "motions.csv", scratch / "exact", home=True, per_class=25, fps=FPS, seed=1)
    shutil.copytree(
        scratch / "exact", scratch / "estimated", ignore=shutil.ignore_patterns("poses"), dirs_exist_ok=True
    )
    actline.synthesise(scratch / "motions.csv", scratch / "clips", home=True, per_class=150, fps=FPS)


def cut(source, truths, folder):
    spans = defaultdict(list)
    for truth in truths:
        for before, segment in zip([None, *truth], truth, strict=False):
            is_getting_up = before and (before.label, segment.label) == ("lying", "getting_down")
            if segment.label in REAL and segment.duration >= SHORTEST_S and not is_getting_up:
                spans[REAL[segment.label]].append((truth.video, segment))
    for label, own in spans.items():
        for number, (video, segment) in enumerate(own[:: -(-len(own) // MOST_OF_A_CLASS)]):
            middle = (segment.start + segment.end) / 2
            half = CLIP_S / 2 if label in ("falling", "getting_down") else min(CLIP_S, segment.duration) / 2
            frames = VideoReader(source / Path(video).with_suffix(".mp4"), rate=FPS)
            kept = [frame.image for frame in frames if abs(frame.time_s - middle) < half]
            write_video(folder / label / f"{number}.mp4", kept, FPS)


def prepare(motions, sets, scratch):
    falls = actline.read_annotations(sets / "falls" / "labels.csv")
    for half in "AB":
        cut(sets / "falls", [truth for truth in falls if truth.groups["half"] == half], scratch / f"falls-{half}")
    cut(sets / "room", actline.read_annotations(sets / "room" / "labels.csv"), scratch / "room")
    render(motions, scratch)


def clips_of(folder):
    return list(open_clips(folder, ClipOptions.of({})).recordings.values())


def scores_of(scratch, modality, seed, variant):
    """Trains a model, unless that is done, and returns its balanced accuracy on each test set."""
    start, settings = VARIANTS[variant]
    folder = scratch / f"seed-{seed}" / modality / variant
    if not (record := folder / "scores.json").exists():
        chosen = ClipSettings.of({"modalities": modality, "seed": seed, "generation": bool(start), **settings})
        plan = Plan.of(scratch / "clips", ClipOptions.of({}), chosen)
        first = domains = None
        if start:
            first, domains = folder.with_name(start), folder.with_name(f"domains-{chosen.domain_width}")
            save_domain_classifier(plan, domains, {})
        model = train_recogniser(plan, folder, RunOptions(resume=True), first, domains)
        scores = {test: model.evaluate(clips_of(scratch / test)).summary()["balanced_accuracy"] for test in TESTS}
        record.write_text(json.dumps(scores))
    return json.loads(record.read_text())


def all_variants(scratch, job):
    return {variant: scores_of(scratch, *job, variant) for variant in VARIANTS}


def describe(runs, variant, test):
    """Gives a first stage's mean score, or what a last stage adds to it; and the standard error over the runs."""
    start = VARIANTS[variant][0]
    values = [run[variant][test] - (run[start][test] if start else 0) for run in runs]
    return f"{fmean(values):{'+' if start else ''}.1f} ± {stdev(values) / len(values) ** 0.5:.1f}"


if __name__ == "__main__":
    motions, sets, scratch = map(Path, sys.argv[1:4])
    if not (scratch / "clips" / "labels.csv").exists():
        prepare(motions, sets, scratch)
    for name in ("clips", *TESTS):
        prepare_all(paths_of(clips_of(scratch / name)), ClipSettings.of({"modalities": "all"}))
    jobs = list(itertools.product(MODALITIES, SEEDS))
    runs = dict(zip(jobs, side_by_side(partial(all_variants, scratch), jobs, "processes"), strict=True))
    print("modality", "variant", *TESTS, sep=" | ")
    for modality, variant in itertools.product([*MODALITIES, "all"], VARIANTS):
        own = [run for (name, _), run in runs.items() if modality in (name, "all")]
        print(modality, variant, *(describe(own, variant, test) for test in TESTS), sep=" | ")
