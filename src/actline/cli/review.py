"""The command that opens the review page."""

from pathlib import Path
from typing import Annotated

from actline.cli.output import Flags, given
from actline.review.options import ReviewOptions


def review(
    videos: Path,
    /,
    *,
    labels: Path | None = None,
    model: Path | None = None,
    out: Path | None = None,
    config: Path | None = None,
    options: Annotated[ReviewOptions | None, Flags] = None,
) -> None:
    """Correct timelines in a browser, and retrain. Run it again to go on where you stopped.

    Args:
        videos: A video, or a folder of them.
        labels: An annotation file or folder to begin with, instead of labels.csv. It is never changed.
        model: A model whose predictions are offered. It is never changed.
        out: The folder for the edits and retrained models. By default VIDEOS-review, beside the videos.
        config: A TOML file of settings for retraining, which flags overrule.
    """
    from actline.review import server

    server.review(videos, labels, model, out=out, config=config, **given(options))
