"""A camera or a stream to segments, as they happen."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from actline.errors import ActlineError
from actline.files import PathLike, refuse_existing
from actline.formats.writing import writer_for
from actline.segmentation.segmenter import Segmenter
from actline.timeline import Segment, Timeline
from actline.video import VideoReader
from actline.workflows.options import PredictOptions
from actline.workflows.predict import write_timeline


def predict_live(model: PathLike, source: PathLike, out: PathLike | None = None, **settings: Any) -> Iterator[Segment]:
    """Yields each segment when it has ended, until the source ends or Ctrl-C is pressed.

    Args:
        model: The folder of a causal model.
        source: A camera's number, `video=NAME` on Windows, a stream's address, or a file.
        out: A folder in which to keep the timeline so far, under a file's name or as `live`.
        **settings: `device`, `format`, `fps` and `overwrite`, as for `actline predict`.
    """
    options = PredictOptions.of(settings)
    if unusable := sorted(set(options.given()) - {"device", "format", "fps", "overwrite"}):
        raise ActlineError(f"--live cannot be used with {', '.join(unusable)}. Predict a recording for that.")
    segmenter = Segmenter.load(model, device=options.device)
    stream, encoder, name = (
        segmenter.stream(),
        segmenter.encoder,
        Path(source).stem if Path(source).is_file() else "live",
    )
    path = None if out is None else Path(out, name + writer_for(out, options.format).suffix)
    if path:
        refuse_existing(path, overwrite=options.overwrite)
    address, device = _camera(str(source))
    reader = VideoReader(
        address,
        rate=segmenter.rate,
        short_side=encoder.short_side,
        grey=encoder.grey,
        live=True,
        container_format=device,
    )
    kept, replacing = list[Segment](), PredictOptions(format=options.format, overwrite=True)

    def keep(ended: list[Segment]) -> list[Segment]:
        if path and ended:
            kept.extend(ended)
            write_timeline(Timeline(kept, name), path, replacing, options.fps or segmenter.rate)
        return ended

    with suppress(KeyboardInterrupt):
        for frame in reader:
            yield from keep(stream.push(frame))
    yield from keep(stream.finish())


def _camera(source: str) -> tuple[str, str | None]:
    """Returns FFmpeg's address and input device for a camera; anything else is an address already."""
    if source.startswith("video="):
        return source, "dshow"
    if not source.isdigit() and not source.startswith("/dev/video"):
        return source, None
    if sys.platform == "win32":
        raise ActlineError('On Windows, give a camera by its name, such as "video=Integrated Camera".')
    return (
        (source, "avfoundation")
        if sys.platform == "darwin"
        else (f"/dev/video{source.removeprefix('/dev/video')}", "v4l2")
    )
