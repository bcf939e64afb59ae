"""`actline clips`: recognising the action in short clips."""

from pathlib import Path
from typing import Any

from cyclopts import App

import actline
from actline.cli.flags import Json, command
from actline.cli.output import print_json, print_scores
from actline.core.errors import ActlineError
from actline.formats.clip_predictions import UNREADABLE

app = App(name="clips", help="Recognise the action in short clips (MMGen).")


@app.command
@command(actline.train_clips)
def train(data: Path, /, *, out: Path, **flags: Any) -> None:
    actline.train_clips(data, out, **flags)
    print(f"Model: {out}")


@app.command
@command(actline.predict_clips)
def predict(
    model: Path,
    /,
    *inputs: Path,
    out: Path | None = None,
    overwrite: bool = False,
    device: str = "auto",
    as_json: Json = False,
) -> None:
    predictions = actline.predict_clips(model, inputs, device, out=out, overwrite=overwrite)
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
@command(actline.evaluate_clips)
def evaluate(model: Path, data: Path | None = None, /, *, as_json: Json = False, **flags: Any) -> None:
    result = actline.evaluate_clips(model, data, **flags)
    if as_json:
        print_json(result.summary())
        return
    levels = {f"{result.videos.count} videos": result.videos, f"{result.chunks.count} chunks": result.chunks}
    print_scores({name: {"balanced": scores.balanced, "accuracy": scores.plain} for name, scores in levels.items()})
    scores = result.videos
    width = max(map(len, result.videos.labels))
    print("\nVideos of each true class, by what they were taken for:")
    print(" " * (width + 4) + "".join(f"{number:5}" for number in range(1, len(scores.labels) + 1)) + "  Recall")
    for number, (label, row) in enumerate(zip(scores.labels, scores.confusion, strict=True), 1):
        recall = f"{scores.recall[label]:8.1f}" if label in scores.recall else ""
        print(f"{number:3} {label:{width}}" + "".join(f"{count or '.':>5}" for count in row) + recall)


@app.command
@command(actline.sweep_clips)
def sweep(data: Path, /, *, out: Path = Path("actline-sweep"), as_json: Json = False, **flags: Any) -> None:
    results = actline.sweep_clips(data, out, **flags)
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
@command(actline.preview_clips)
def preview(*inputs: Path, out: Path, **flags: Any) -> None:
    print(f"Previews of {len(actline.preview_clips(inputs, out, **flags))} videos: {out}")


@app.command
@command(actline.estimate_poses)
def poses(*inputs: Path, out: Path, **flags: Any) -> None:
    print(f"Poses of {len(actline.estimate_poses(inputs, out, **flags))} videos: {out}")
