"""Video to features: decoded once for all its views, and cached by its content and each encoder's identity."""

import itertools
import logging
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from actline.core.cache import cache_folder, cached, file_digest, find_cached, key_digest
from actline.core.errors import ActlineError
from actline.core.files import PARTIAL, naming_a_full_disk
from actline.core.grid import to_frame
from actline.core.progress import progress
from actline.encoders.base import Encoder
from actline.formats.arrays import RowWriter, read_facts, write_facts
from actline.video import VideoReader, prefetch, probe

log = logging.getLogger(__name__)

_ROWS = "rows.npy"
_BATCH = 16


def feature_facts(video: Path, encoder: Encoder, rate: float | None = None) -> dict[str, Any]:
    """Returns everything that a video's features depend on."""
    if not video.is_file():
        raise ActlineError(f"{video} does not exist, or is not a file.")
    source = key_digest([file_digest(video), encoder.side_input(video)])
    facts = {"encoder": encoder.identity, "rate": float(rate or encoder.rate), "source": source}
    return facts | ({"trained_the_encoder": True} if encoder.has_learned_from(video) else {})


def feature_files(video: Path, encoders: Sequence[Encoder], rate: float | None = None) -> list[Path]:
    """Returns the cached `.npy` file of each view of a video, extracting those that are missing."""
    rate = rate or encoders[0].rate
    facts = [feature_facts(video, encoder, rate) for encoder in encoders]
    entries = [find_cached("features", own, "") for own in facts]
    if all(entries):
        paths = [entry / _ROWS for entry in entries if entry]
        if damage := read_facts(paths[0])["damage"]:
            log.warning("%s: %s", video, damage)
        return paths
    (cache_folder() / "features").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=cache_folder() / "features") as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(encoders))]
        missing = {
            folder: encoder for folder, encoder, entry in zip(folders, encoders, entries, strict=True) if not entry
        }
        with naming_a_full_disk(cache_folder()):
            _extract(video, missing, rate)
        return [cached("features", own, "", folder.rename) / _ROWS for own, folder in zip(facts, folders, strict=True)]


def _extract(video: Path, views: Mapping[Path, Encoder], rate: float) -> None:
    """Writes each encoder's features into its folder. Decoding runs ahead in a thread."""
    reader = VideoReader(video, rate=rate)
    frames = reader.in_forms([(encoder.short_side, encoder.grey) for encoder in views.values()])
    with ExitStack() as stack:
        advance = stack.enter_context(progress(f"Reading {video.name}", to_frame(probe(video).duration, rate)))
        encodings = []
        for folder, encoder in views.items():
            folder.mkdir()
            encodings.append((encoder.start(rate, video), RowWriter(stack.enter_context((folder / _ROWS).open("wb")))))
        for batch in prefetch(iter(lambda: list(itertools.islice(frames, _BATCH)), []), depth=2):
            for (encoding, writer), own_frames in zip(encodings, zip(*batch, strict=True), strict=True):
                writer.add(encoding.push(own_frames))
            advance(len(batch))
        for encoding, writer in encodings:
            writer.add(encoding.finish())
    for folder, encoder in views.items():
        facts = feature_facts(video, encoder, rate)
        write_facts(folder / _ROWS, {**facts, "duration": reader.duration, "damage": reader.damage})
