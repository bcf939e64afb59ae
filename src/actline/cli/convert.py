"""`actline convert`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from actline.formats import ReadOptions


def convert(
    source: Path,
    out: Path,
    /,
    *,
    format: str | None = None,
    options: Annotated[ReadOptions | None, Parameter(name="*")] = None,
    overwrite: bool = False,
) -> None:
    """Convert annotations between formats, keeping tracks, overlaps and point events.

    Args:
        source: An annotation file in any format, or a folder of them.
        out: A file, or a folder for one file a video.
        format: csv, tsv, xlsx, json, frames, elan, vtt or label-studio. By default, OUT's suffix decides.
        overwrite: Replace files that exist.
    """
    from actline.workflows.convert import convert

    paths = convert(source, out, format=format, overwrite=overwrite, **(options.given() if options else {}))
    print(*paths, sep="\n")
