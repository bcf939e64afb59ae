"""The command that opens the review page."""

from pathlib import Path
from typing import Any

from actline.cli.flags import command
from actline.review import server


@command(server.review)
def review(
    videos: Path,
    /,
    *,
    labels: Path | None = None,
    model: Path | None = None,
    out: Path | None = None,
    config: Path | None = None,
    **flags: Any,
) -> None:
    server.review(videos, labels, model, out=out, config=config, **flags)
