"""`actline clips`: recognising the action in short clips."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from actline.cli.output import Flags, Json, given, print_json, print_scores
from actline.errors import ActlineError
from actline.files import refuse_existing, refuse_foreign
from actline.formats.clip_predictions import UNREADABLE, write_predictions
from actline.formats.clips import ClipOptions
from actline.modalities.view import View
from actline.workflows.clips_options import ClipTrainOptions, SweepOptions
from actline.workflows.workers import Workers

app = App(name="clips", help="Recognise the action in short clips (MMGen).")

_Several = Parameter(consume_multiple=True)


@app.command
def train(
    data: Path,
    /,
    *,
    out: Path,
    resume: bool = False,
    overwrite: bool = False,
    config: Path | None = None,
    options: Annotated[ClipTrainOptions | None, Flags, _Several] = None,
) -> None:
    """Train a recogniser on labelled clips. The defaults shown are those of the laptop preset.

    Args:
        data: A folder with labels.csv or a folder for each class; or Sims4Action, Toyota Smarthome or ETRI.
        out: The model folder to make.
        resume: Go on with an interrupted run.
        overwrite: Replace a model that is there.
        config: A TOML file of settings, which flags overrule.
    """
    from actline.workflows.clips import train_clips

    train_clips(data, out, config=config, resume=resume, overwrite=overwrite, **given(options))
    print(f"Model: {out}")


@app.command
def predict(
    model: Path,
    /,
    *inputs: Path,
    out: Path | None = None,
    overwrite: bool = False,
    device: str = "auto",
    as_json: Json = False,
) -> None:
    """Name the action in each video.

    Args:
        model: A recogniser's folder.
        inputs: Videos, and folders of them.
        out: Also write a table to this file, or to predictions.csv in this folder.
        overwrite: Replace a table that is there.
        device: auto, cpu, cuda, cuda:N or mps.
    """
    from actline.workflows.clips_evaluate import predict_clips

    if out:
        if out.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
            out /= "predictions.csv"
            refuse_foreign(out, lambda path: b"video,predicted,confidence," in path.read_bytes()[:40])
        refuse_existing(out, overwrite=overwrite)
    predictions = predict_clips(model, inputs, device)
    if out:
        write_predictions(out, predictions)
    if as_json:
        print_json({p.video: {"label": p.label, "confidence": p.confidence, "note": p.note} for p in predictions})
    else:
        names, labels = max(len(p.video) for p in predictions), max(len(p.label) for p in predictions)
        for p in predictions:
            confidence = "" if p.confidence is None else f"{p.confidence:.2f}"
            print(f"{p.video:{names}}  {p.label:{labels}}  {confidence:4}  {p.note}".rstrip())
    if unread := sum(p.note == UNREADABLE for p in predictions):
        raise ActlineError(f"{unread} of {len(predictions)} videos cannot be read. Check that they play.")


@app.command
def evaluate(
    model: Path,
    data: Path | None = None,
    /,
    *,
    report: Path | None = None,
    overwrite: bool = False,
    device: str = "auto",
    options: Annotated[ClipOptions | None, Flags, _Several] = None,
    as_json: Json = False,
) -> None:
    """Score a recogniser, or a table of predictions, on labelled clips: on their test split, if they have one.

    Args:
        model: A recogniser's folder, or a table of predictions.
        data: The labelled clips. A table that has the true labels needs none.
        report: Also write an HTML report to this file. It shows frames of the clips if the model has a generator.
        overwrite: Replace a report that is there.
        device: auto, cpu, cuda, cuda:N or mps.
    """
    from actline.workflows.clips_evaluate import evaluate_clips

    result = evaluate_clips(model, data, report=report, overwrite=overwrite, device=device, **given(options))
    if as_json:
        print_json(result.summary())
        return
    levels = {f"{result.videos.count} videos": result.videos, f"{result.chunks.count} chunks": result.chunks}
    print_scores({name: {"balanced": scores.balanced, "accuracy": scores.plain} for name, scores in levels.items()})
    scores, width = result.videos, max(map(len, result.videos.labels))
    print("\nVideos of each true class, by what they were taken for:")
    print(" " * (width + 4) + "".join(f"{number:5}" for number in range(1, len(scores.labels) + 1)) + "  Recall")
    for number, (label, row) in enumerate(zip(scores.labels, scores.confusion, strict=True), 1):
        recall = f"{scores.recall[label]:8.1f}" if label in scores.recall else ""
        print(f"{number:3} {label:{width}}" + "".join(f"{count or '.':>5}" for count in row) + recall)


@app.command
def sweep(
    data: Path,
    /,
    *,
    out: Path = Path("actline-sweep"),
    sets: Annotated[tuple[str, ...], _Several] = (),
    test: Annotated[tuple[Path, ...], _Several] = (),
    test_only: Annotated[tuple[str, ...], _Several] = (),
    resume: Annotated[bool, Parameter(negative=())] = True,
    overwrite: bool = False,
    config: Path | None = None,
    options: Annotated[SweepOptions | None, Flags, _Several] = None,
    as_json: Json = False,
) -> None:
    """Train and score each set of modalities with and without generation.

    Args:
        data: The clips to train on.
        out: The folder for the models, their reports and results.csv.
        sets: Sets of modalities, such as H L H+L+OF all. By default, all 15.
        test: Data sets to score on. By default the test split of DATA, or else its validation clips.
        test_only: COLUMN=A,B or COLUMN!=A,B chooses the test clips, as --only chooses the training clips.
        resume: A sweep always keeps what is finished and goes on, unless --overwrite is given.
        overwrite: Train every model again.
        config: A TOML file of settings, which flags overrule.
    """
    from actline.workflows.sweep import sweep_clips

    results = sweep_clips(
        data, out, sets=sets, test=test, test_only=test_only, config=config, overwrite=overwrite, **given(options)
    )
    if as_json:
        print_json({"results": [result._asdict() for result in results]})
        return
    for name in dict.fromkeys(result.test for result in results):
        rows: dict[str, dict[str, float]] = {}
        for result in (result for result in results if result.test == name):
            rows.setdefault(result.modalities, {})["generated" if result.generation else "source"] = (
                result.balanced_accuracy
            )
        columns = next(iter(rows.values()))
        rows["Mean"] = {column: sum(row[column] for row in rows.values()) / len(rows) for column in columns}
        print(f"Balanced accuracy per video on {name}")
        print_scores(rows)


@app.command
def preview(
    *inputs: Path, out: Path, overwrite: bool = False, view: Annotated[View | None, Flags, _Several] = None
) -> None:
    """Write a video of each video's modalities side by side, as a recogniser sees them.

    Args:
        inputs: Videos, and folders of them.
        out: The folder for the previews.
        overwrite: Replace previews that are there.
    """
    from actline.workflows.clips_modalities import preview_clips

    print(f"Previews of {len(preview_clips(inputs, out, overwrite=overwrite, **given(view)))} videos: {out}")


@app.command
def poses(*inputs: Path, out: Path, overwrite: bool = False, workers: Annotated[Workers | None, Flags] = None) -> None:
    """Estimate the pose in every frame, and write it in AlphaPose's format.

    Args:
        inputs: Videos, and folders of them.
        out: The folder for the pose files. Those in DATA/poses are used by the other commands.
        overwrite: Replace pose files that are there.
    """
    from actline.workflows.clips_modalities import estimate_clip_poses

    print(f"Poses of {len(estimate_clip_poses(inputs, out, overwrite=overwrite, **given(workers)))} videos: {out}")
