"""Video to features: decoded once for all its views, and cached by its content and their identity."""

import itertools
import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from actline.core.cache import cached, file_digest, find_cached, key_digest
from actline.core.errors import ActlineError
from actline.core.progress import progress
from actline.core.workers import Sharing
from actline.encoders.views import Views, ViewsEncoding
from actline.formats.arrays import RowWriter, read_facts, write_facts
from actline.training.options import is_cpu
from actline.video import VideoReader, frame_edges, prefetch

log = logging.getLogger(__name__)

_ROWS = "rows.npy"
_BATCH = 32
# Decoding runs this far ahead, which also keeps it busy while a network loads.
_BYTES_AHEAD = 150_000_000
# Starting processes takes about as long as reading this much video, or this many.
_WORTH_PROCESSES_BYTES, _WORTH_PROCESSES_VIDEOS = 20_000_000, 30


def feature_facts(video: Path, views: Views) -> dict[str, Any]:
    """Returns everything that a video's features depend on."""
    if not video.is_file():
        raise ActlineError(f"{video} does not exist, or is not a file.")
    source = key_digest([file_digest(video), *(encoder.side_input(video) for encoder in views.encoders)])
    facts = {"encoder": views.identity, "rate": views.rate, "source": source}
    has_learned = any(encoder.has_learned_from(video) for encoder in views.encoders)
    return facts | ({"trained_the_encoder": True} if has_learned else {})


def feature_file(video: Path, views: Views) -> Path:
    """Returns the cached `.npy` file of a video's features, extracting them first if needed."""
    facts = feature_facts(video, views)
    if (entry := find_cached("features", facts, "")) and (damage := read_facts(entry / _ROWS)["damage"]):
        log.warning("%s: %s", video, damage)
    return (entry or cached("features", facts, "", partial(_extract, video, views))) / _ROWS


def sharing_for(videos: Iterable[Path], device: str) -> Sharing | None:
    """Says whether reading these videos gains from a process for each core. A GPU is kept to one."""
    sizes = [video.stat().st_size for video in videos]
    is_much = sum(sizes) > _WORTH_PROCESSES_BYTES or len(sizes) > _WORTH_PROCESSES_VIDEOS
    return "processes" if is_much and len(sizes) > 2 and is_cpu(device) else None


def _extract(video: Path, views: Views, folder: Path) -> None:
    folder.mkdir()
    edges = frame_edges(video)
    reader = VideoReader(video, rate=views.rate)
    rows = reader.in_forms(set(views.forms), edges)
    row_bytes = sum(
        2 * (form.short_side or 1080) ** 2 * (1 if form.grey else 3) / form.every for form in set(views.forms)
    )
    batches = iter(lambda: list(itertools.islice(rows, _BATCH)), [])
    encoding = ViewsEncoding(views, video)
    with (folder / _ROWS).open("wb") as file, progress(f"Reading {video.name}", edges[-1] * views.rate) as advance:
        writer = RowWriter(file)
        for batch in prefetch(batches, depth=max(2, int(_BYTES_AHEAD / row_bytes / _BATCH))):
            writer.add(encoding.push(batch))
            advance(len(batch))
        writer.add(encoding.finish())
    found = {"duration": reader.duration, "damage": reader.damage, "views": encoding.widths}
    write_facts(folder / _ROWS, feature_facts(video, views) | found)
