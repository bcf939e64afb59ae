"""Video to features, cached by the video's content and the encoder's identity."""

import logging
from pathlib import Path
from typing import Any

from actline.cache import cached, file_digest, key_digest
from actline.encoders.base import Encoder
from actline.errors import ActlineError
from actline.formats.arrays import read_facts, read_features, write_facts, write_rows
from actline.progress import track
from actline.timeline import Features, to_frame
from actline.video import VideoReader, probe

log = logging.getLogger(__name__)


def feature_facts(video: Path, encoder: Encoder, rate: float | None = None) -> dict[str, Any]:
    """Returns everything that a video's features depend on."""
    if not video.is_file():
        raise ActlineError(f"{video} does not exist, or is not a file.")
    source = key_digest([file_digest(video), encoder.side_input(video)])
    facts = {"encoder": encoder.identity, "rate": float(rate or encoder.rate), "source": source}
    return facts | ({"trained_the_encoder": True} if encoder.has_learned_from(video) else {})


def feature_file(video: Path, encoder: Encoder, rate: float | None = None) -> Path:
    """Returns the cached `.npy` file of a video's features, extracting them first if needed."""
    facts = feature_facts(video, encoder, rate)
    reader = VideoReader(video, rate=facts["rate"], short_side=encoder.short_side, grey=encoder.grey)

    def extract(folder: Path) -> None:
        folder.mkdir()
        rows = track(encoder.encode(reader), f"Reading {video.name}", to_frame(probe(video).duration, facts["rate"]))
        write_rows(folder / "rows.npy", rows)
        write_facts(folder / "rows.npy", {**facts, "duration": reader.duration, "damage": reader.damage})

    path = cached("features", facts, "", extract) / "rows.npy"
    if not reader.damage and (damage := read_facts(path)["damage"]):
        log.warning("%s: %s", video, damage)
    return path


def video_features(video: Path, encoder: Encoder, rate: float | None = None) -> Features:
    """Returns a video's features, one row for each step of the time grid."""
    return read_features(feature_file(video, encoder, rate))
