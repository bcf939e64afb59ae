"""The commands that train and use a segmenter."""

import json
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import actline
from actline.api.predict import LiveOptions
from actline.cli.flags import Json, command
from actline.cli.output import print_json, print_scores
from actline.core.errors import ActlineError
from actline.formats.annotations.native import as_document, as_entry

_LIVE = Parameter(
    help="Read one camera or stream with a causal model, and print each segment as it ends. Ctrl-C stops."
)


@command(actline.train)
def train(data: Path, /, *, out: Path, as_json: Json = False, **flags: Any) -> None:
    scores = actline.train(data, out, **flags).scores
    if as_json:
        print_json({"model": str(out), **(scores.headline() if scores else {})})
    else:
        print(f"Model: {out}")


@command(actline.crossval)
def crossval(*data: Path, out: Path | None = None, as_json: Json = False, **flags: Any) -> None:
    result = actline.crossval(data, out=out, **flags)
    folds = {name: fold.scores.headline() for name, fold in result.folds.items()}
    if as_json:
        print_json({"mean": result.mean, "folds": [{"name": name, **scores} for name, scores in folds.items()]})
    else:
        print_scores({**folds, "Mean": result.mean})


@command(actline.predict, actline.predict_live)
def predict(
    model: Path,
    /,
    *inputs: str,
    out: Path | None = None,
    live: Annotated[bool, _LIVE] = False,
    as_json: Json = False,
    **flags: Any,
) -> None:
    if live:
        if len(inputs) != 1 or flags.keys() - LiveOptions.flat_fields():
            usable = ", ".join(f"--{name}" for name in LiveOptions.flat_fields())
            raise ActlineError(f"--live takes one camera or stream, and no flags but --out, --json, {usable}.")
        for segment in actline.predict_live(model, inputs[0], out, **flags):
            line = f"{segment.start:9.2f} {segment.end:9.2f}  {segment.label}"
            print(json.dumps(as_entry(segment)) if as_json else line, flush=True)
    elif as_json:
        print_json(as_document(actline.predict(model, inputs, out, **flags)))
    elif out is None:
        raise ActlineError("Say where the timelines go with --out DIR, or print them with --json.")
    else:
        print(f"Timelines of {len(actline.predict(model, inputs, out, **flags))} videos: {out}")


@command(actline.extract)
def extract(*inputs: Path, out: Path, **flags: Any) -> None:
    print(f"Features of {len(actline.extract(inputs, out, **flags))} videos: {out}")


@command(actline.import_checkpoint)
def import_(
    checkpoint: Path, /, *, mapping: Path, out: Path, stride: int = 1, fps: float | None = None, overwrite: bool = False
) -> None:
    actline.import_checkpoint(checkpoint, mapping, out, stride=stride, fps=fps, overwrite=overwrite)
    print(f"Model: {out}")


@command(actline.export)
def export(model: Path, out: Path, /, *, overwrite: bool = False) -> None:
    actline.export(model, out, overwrite=overwrite)
    print(f"ONNX file: {out}")
