"""Writing frames as a video that browsers and players open."""

import itertools
from collections.abc import Iterable
from fractions import Fraction

import av
import numpy as np
from numpy.typing import NDArray

from actline.core.errors import ActlineError
from actline.core.files import SIGNATURE, PathLike, atomic
from actline.video.reader import Frame

_TICK = Fraction(1, 90_000)


def write_video(
    path: PathLike,
    frames: Iterable[Frame | NDArray[np.uint8]],
    fps: float,
    *,
    crf: int = 20,
    note: str = "",
    threads: int = 0,
) -> None:
    """Writes H.264 atomically. An odd width or height is padded by a pixel.

    Args:
        path: The suffix chooses the container.
        frames: RGB pictures, shown `fps` a second; or `Frame`s, which keep their own times.
        fps: The nominal frame rate.
        crf: x264's quality; lower is better and larger.
        note: Goes into the file's comment, where `files.is_signed` finds it.
        threads: By default one a core. Their number changes the compression's noise.
    """
    timed = (frame if isinstance(frame, Frame) else Frame(i / fps, frame) for i, frame in enumerate(frames))
    first = next(timed, None)
    if first is None:
        raise ActlineError(f"There are no frames to write to {path}.")
    with atomic(path) as temporary, av.open(f"file:{temporary}", "w") as container:
        container.metadata["comment"] = SIGNATURE + note
        options = {"crf": str(crf), "preset": "veryfast", "bf": "0"}
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        encoder = stream.codec_context
        encoder.height, encoder.width = _even(first.image).shape[:2]
        encoder.pix_fmt = "yuv420p"
        encoder.time_base = _TICK
        encoder.thread_count = threads
        for time_s, image in itertools.chain([first], timed):
            frame = av.VideoFrame.from_ndarray(_even(image), format="rgb24")
            frame.pts = round(time_s / _TICK)
            frame.time_base = _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _even(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    rows, columns = image.shape[0] % 2, image.shape[1] % 2
    return np.pad(image, ((0, rows), (0, columns), (0, 0)), mode="edge") if rows or columns else image
