"""The commands that train and use a segmenter."""

from pathlib import Path
from typing import Annotated

import actline
from actline.cli.output import Flags, Json, given, print_json, print_scores
from actline.errors import ActlineError
from actline.workflows.options import CrossvalOptions, ExtractOptions, PredictOptions, TrainOptions


def demo(*, out: Path = Path("actline-demo")) -> None:
    """Draw videos of a figure, train on some, and segment the rest.

    Args:
        out: The folder for the videos, the model and the report.
    """
    comparison = actline.demo(out)
    print_scores({f"{len(comparison.truth)} unseen videos": comparison.scores.headline()})
    print(f"Report: {(out / 'report.html').resolve()}")


def train(
    data: Path,
    /,
    *,
    out: Path,
    labels: Path | None = None,
    split: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    config: Path | None = None,
    options: Annotated[TrainOptions | None, Flags] = None,
) -> None:
    """Train a segmenter on labelled videos or features.

    Args:
        data: A folder of videos or feature files with labels.csv, or a folder in MS-TCN's layout.
        out: The model folder to make.
        labels: An annotation file or folder to use instead of labels.csv.
        split: Train on this split, then score its test videos. By default, train on everything.
        resume: Go on with an interrupted run.
        overwrite: Replace a model that is there.
        config: A TOML file of settings, which flags overrule.
    """
    actline.train(
        data, out, labels=labels, split=split, resume=resume, overwrite=overwrite, config=config, **given(options)
    )
    print(f"Model: {out}")


def crossval(
    *data: Path,
    out: Path | None = None,
    labels: Path | None = None,
    split: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    config: Path | None = None,
    options: Annotated[CrossvalOptions | None, Flags] = None,
    as_json: Json = False,
) -> None:
    """Train and score on every split: one for each --group, else those in splits/, else by person, else five.

    Args:
        data: Data folders.
        out: Keep each fold's model and report in this folder.
        labels: An annotation file or folder to use instead of labels.csv.
        split: Only this split.
        resume: Keep the finished folds in --out, and go on with the others.
        overwrite: Replace the folds in --out.
        config: A TOML file of settings, which flags overrule.
    """
    result = actline.crossval(
        data, out=out, labels=labels, split=split, resume=resume, overwrite=overwrite, config=config, **given(options)
    )
    folds = {name: fold.scores.headline() for name, fold in result.folds.items()}
    if as_json:
        print_json({"mean": result.mean, "folds": [{"name": name, **scores} for name, scores in folds.items()]})
    else:
        print_scores({**folds, "Mean": result.mean})


def predict(
    model: Path,
    /,
    *inputs: str,
    out: Path | None = None,
    report: Path | None = None,
    summary: Path | None = None,
    live: bool = False,
    options: Annotated[PredictOptions | None, Flags] = None,
) -> None:
    """Turn videos or features into timelines.

    Args:
        model: A model folder.
        inputs: Videos, feature files, and folders of them. With --live: a camera's number or a stream's address.
        out: The folder for the timelines, one file a video.
        report: Also write an HTML report to this file.
        summary: Also write a table of each action's count, total and mean duration to this file.
        live: Read one camera or stream with a causal model, and print each segment as it ends. Ctrl-C stops.
    """
    if live:
        if len(inputs) != 1 or report or summary:
            raise ActlineError("--live takes one camera or stream, and writes no report or summary.")
        for segment in actline.predict_live(model, inputs[0], out, **given(options)):
            print(f"{segment.start:9.2f} {segment.end:9.2f}  {segment.label}", flush=True)
    elif out is None:
        raise ActlineError("Say where the timelines go with --out DIR.")
    else:
        timelines = actline.predict(model, inputs, out, report=report, summary=summary, **given(options))
        print(f"Timelines of {len(timelines)} videos: {out}")


def extract(*inputs: Path, out: Path, options: Annotated[ExtractOptions | None, Flags] = None) -> None:
    """Turn videos into feature files.

    Args:
        inputs: Videos, and folders of them.
        out: The folder for the feature files.
    """
    print(f"Features of {len(actline.extract(inputs, out, **given(options)))} videos: {out}")
