"""`actline synth`."""

from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from actline.synth.settings import SynthSettings


def synth(
    motions: Path,
    /,
    *,
    out: Path,
    settings: Annotated[SynthSettings | None, Parameter(name="*")] = None,
    overwrite: Annotated[bool, Parameter(negative=())] = False,
    json: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Render labelled video from motion capture. Run it again to finish an interrupted job.

    Args:
        motions: A table of BVH or AMC files: file, label, and optionally skeleton, start_s, end_s, performer, fps.
        out: The folder for the videos, poses/ and labels.csv.
        overwrite: Replace videos that were rendered there with other motions or settings.
        json: Print the result as JSON.
    """
    from actline.workflows.synth import synthesise

    made = synthesise(motions, out, overwrite=overwrite, **(settings.given() if settings else {}))
    if json:
        print(dumps(vars(made), default=str))
    else:
        kept = f" ({made.videos - made.rendered} were already there)" * (made.rendered < made.videos)
        print(f"{made.folder} has {made.videos} videos{kept} of {', '.join(made.labels)}, with poses and labels.csv.")
