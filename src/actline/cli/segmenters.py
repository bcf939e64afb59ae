"""The commands that train and use a segmenter."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import actline
from actline.api.predict import LiveOptions
from actline.cli.flags import Json, command
from actline.cli.output import print_actions, print_json, print_scores
from actline.core.errors import ActlineError
from actline.core.timeline import Timeline
from actline.formats.annotations.native import as_document, as_entry

_LIVE = Parameter(
    help="Read one camera or stream with a causal model, and print each segment as it ends. Ctrl-C stops."
)


@command(actline.train)
def train(data: Path, /, *, out: Path, as_json: Json = False, **flags: Any) -> None:
    tested = actline.train(data, out, **flags).tested
    if as_json:
        print_json({"model": str(out), **(tested.scores.summary() if tested else {})})
        return
    print(f"Model: {out}")
    if tested:
        print_actions(tested)


@command(actline.crossval)
def crossval(*data: Path, out: Path | None = None, as_json: Json = False, **flags: Any) -> None:
    result = actline.crossval(data, out=out, **flags)
    if as_json:
        folds = [{"name": name, **fold.scores.headline()} for name, fold in result.folds.items()]
        pooled = result.pooled.scores.summary()
        by_action = {key: pooled[key] for key in ("failing", "actions")}
        print_json({"mean": result.mean, "spread": result.spread, "folds": folds, **by_action})
    else:
        print_scores(result.rows())
        print_actions(result.pooled)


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
            usable = ", ".join(f"--{name.replace('_', '-')}" for name in LiveOptions.flat_fields())
            raise ActlineError(f"--live takes one camera or stream, and no flags but --out, --json, {usable}.")
        for segment in actline.predict_live(model, inputs[0], out, **flags):
            track = f"  ({segment.track})" if segment.track else ""
            line = f"{segment.start:9.2f} {segment.end:9.2f}  {segment.label}{track}"
            print(json.dumps(as_entry(segment)) if as_json else line, flush=True)
    else:
        _give_timelines(lambda: actline.predict(model, inputs, out, **flags), out, as_json=as_json)


@command(actline.suggest)
def suggest(
    *videos: Path,
    actions: Annotated[list[str], Parameter(consume_multiple=True, negative=())],
    out: Path | None = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    _give_timelines(lambda: actline.suggest(videos, actions, out, **flags), out, as_json=as_json)


def _give_timelines(make: Callable[[], list[Timeline]], out: Path | None, *, as_json: bool) -> None:
    if as_json:
        print_json(as_document(make()))
    elif out is None:
        raise ActlineError("Say where the timelines go with --out DIR, or print them with --json.")
    else:
        print(f"Timelines of {len(make())} videos: {out}")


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
