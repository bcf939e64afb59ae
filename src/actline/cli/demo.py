"""The commands that render video."""

from pathlib import Path
from typing import Any

import actline
from actline.cli.flags import Json, command
from actline.cli.output import print_json, print_scores


@command(actline.demo)
def demo(*, out: Path = Path("actline-demo")) -> None:
    comparison = actline.demo(out)
    print_scores({f"{len(comparison.truth)} unseen videos": comparison.scores.headline()})
    print(f"Report: {(out / 'report.html').resolve()}")


@command(actline.synthesise)
def synth(motions: Path, /, *, out: Path, as_json: Json = False, **flags: Any) -> None:
    made = actline.synthesise(motions, out, **flags)
    if as_json:
        print_json(vars(made) | {"folder": str(made.folder)})
    elif flags.get("preview"):
        print(f"{made.folder} has a video and a sheet of pictures for each of {made.videos} takes.")
    else:
        kept = f" ({made.videos - made.rendered} were already there)" * (made.rendered < made.videos)
        print(f"{made.folder} has {made.videos} videos{kept} of {', '.join(made.labels)}, with poses and labels.csv.")
