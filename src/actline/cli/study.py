"""The commands that turn timelines into a study's answers."""

import itertools
from pathlib import Path
from typing import Any

import actline
from actline.cli.flags import Json, command
from actline.cli.output import print_json, print_table

_MOST_ROWS = 200


@command(actline.summarise)
def summarise(*timelines: Path, out: Path | None = None, as_json: Json = False, **flags: Any) -> None:
    summary = actline.summarise(timelines, out, **flags)
    if as_json:
        print_json({"rows": summary.table.records(), "transitions": summary.transitions.records()})
    elif out:
        print(f"{len(summary.table)} rows: {out}")
    else:
        print_table(summary.table.header, itertools.islice(summary.table.rows(), _MOST_ROWS))
        if len(summary.table) > _MOST_ROWS:
            print(f"These are {_MOST_ROWS} of {len(summary.table)} rows. --out FILE writes all.")


@command(actline.cut)
def cut(timelines: Path, videos: Path, /, *, out: Path, **flags: Any) -> None:
    print(f"{len(actline.cut(timelines, videos, out, **flags))} clips: {out}")


@command(actline.agreement)
def agreement(*raters: Path, out: Path | None = None, as_json: Json = False, **flags: Any) -> None:
    result = actline.agreement(raters, out, **flags)
    if as_json:
        print_json(result.summary())
        return
    print("Cohen's kappa")
    print_table(result.kappas.header, result.kappas.rows())
    print(f"\nThe longest of {len(result.disagreements)} disagreements; --out FILE lists all:")
    print_table(result.disagreements.header, itertools.islice(result.disagreements.rows(), 10))
