"""Video to features: decoded once for all its views, and cached by its content and their identity."""

import itertools
import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from actline.core.cache import cached, file_digest, find_cached, key_digest
from actline.core.errors import ActlineError
from actline.core.grid import Floats, to_frame
from actline.core.names import is_video
from actline.core.poses import Skeleton
from actline.core.progress import progress
from actline.core.workers import Sharing
from actline.data.posed import read_posed
from actline.encoders.crowd import Crowd
from actline.encoders.skeleton import describe_individuals
from actline.encoders.views import Views, ViewsEncoding
from actline.formats.arrays import RowWriter, open_array, read_facts, write_facts
from actline.formats.poses import poses_digest
from actline.formats.poses.finding import find_poses, is_pose_file
from actline.training.options import is_cpu
from actline.video import Form, Frame, VideoReader, frame_edges, prefetch

log = logging.getLogger(__name__)

_ROWS = "rows.npy"
_BATCH = 32
# Decoding runs this far ahead, which also keeps it busy while a network loads.
_BYTES_AHEAD = 150_000_000
# Starting processes takes about as long as reading this much video, or this many.
_WORTH_PROCESSES_BYTES, _WORTH_PROCESSES_VIDEOS = 20_000_000, 30


def feature_facts(recording: Path, views: Views, fps: float | None = None) -> dict[str, Any]:
    """Returns everything that a recording's features depend on. `fps` is the rate of a pose file."""
    if not recording.is_file() and not (views.skeleton and recording.is_dir()):
        raise ActlineError(f"{recording} does not exist, or is not a file.")
    facts: dict[str, Any] = {"encoder": views.identity, "rate": views.rate}
    sources = [poses_digest(recording) if recording.is_dir() else file_digest(recording)]
    sources += [encoder.side_input(recording) for encoder in views.encoders]
    if views.skeleton:
        beside = find_poses(recording) if is_video(recording) else None
        sources.append(poses_digest(beside) if beside else str(fps and float(fps)))
        facts["skeleton"] = json.loads(json.dumps(asdict(views.skeleton)))
    has_learned = any(encoder.has_learned_from(recording) for encoder in views.encoders)
    return facts | {"source": key_digest(sources)} | ({"trained_the_encoder": True} if has_learned else {})


def feature_file(recording: Path, views: Views, fps: float | None = None) -> Path:
    """Returns the cached `.npy` file of a video's or a pose file's features, extracting them first if needed."""
    if views.encoders and not is_video(recording) and recording.exists() and is_pose_file(recording):
        raise ActlineError(
            f"{recording} holds poses, and the encoder {views.encoders[0].name} reads video. Give it the video, or "
            "train a model on the pose files."
        )
    facts = feature_facts(recording, views, fps)
    if (entry := find_cached("features", facts, "")) and (damage := read_facts(entry / _ROWS)["damage"]):
        log.warning("%s: %s", recording, damage)

    def make(folder: Path) -> None:
        folder.mkdir()
        with (folder / _ROWS).open("wb") as file:
            writer = RowWriter(file)
            if views.skeleton:
                found = _describe(recording, views, views.skeleton, fps, writer)
            else:
                found = _watch(recording, views, writer)
        write_facts(folder / _ROWS, facts | found)

    return (entry or cached("features", facts, "", make)) / _ROWS


def sharing_for(videos: Iterable[Path], device: str) -> Sharing | None:
    """Says whether reading these videos gains from a process for each core. A GPU is kept to one."""
    sizes = [video.stat().st_size for video in videos]
    is_much = sum(sizes) > _WORTH_PROCESSES_BYTES or len(sizes) > _WORTH_PROCESSES_VIDEOS
    return "processes" if is_much and len(sizes) > 2 and is_cpu(device) else None


def batches_of(reader: VideoReader, views: Views, edges: Floats) -> Iterator[list[dict[Form, Frame]]]:
    """Yields the rows' frames a batch at a time, decoding ahead."""
    forms = set(views.forms)
    rows = reader.in_forms(forms, edges)
    row_bytes = sum(2 * (form.short_side or 1080) ** 2 * (1 if form.grey else 3) / form.every for form in forms)
    batches = iter(lambda: list(itertools.islice(rows, _BATCH)), [])
    with progress(f"Reading {Path(reader.source).name}", edges[-1] * views.rate) as advance:
        for batch in prefetch(batches, depth=max(2, int(_BYTES_AHEAD / row_bytes / _BATCH))):
            yield batch
            advance(len(batch))


def _watch(video: Path, views: Views, writer: RowWriter) -> dict[str, Any]:
    """Writes a video's rows, and returns what else was found."""
    reader = VideoReader(video, rate=views.rate)
    encoding = ViewsEncoding(views, video)
    crowd = Crowd(views, video)
    for batch in batches_of(reader, views, frame_edges(video)):
        writer.add(encoding.push(batch))
        crowd.push(batch)
    writer.add(encoding.finish())
    picture = {"aspect": round(crowd.aspect, 3), "crowded": round(crowd.share, 3)}
    return {"duration": reader.duration, "damage": reader.damage, "views": encoding.widths, **picture}


def _describe(
    recording: Path, views: Views, skeleton: Skeleton, fps: float | None, writer: RowWriter
) -> dict[str, Any]:
    """Writes each individual's views side by side, each after the video's if there are any."""
    poses = read_posed(recording, fps)
    skeleton.check(poses, recording)
    found: dict[str, Any] = {"duration": len(poses) / (poses.rate or 1), "damage": "", "views": []}
    filmed = []
    if views.encoders:
        file = feature_file(recording, Views(views.encoders, views.rate))
        filmed = [open_array(file)]
        found = {key: read_facts(file)[key] for key in found}
    elif is_video(recording):
        found["duration"] = float(frame_edges(recording)[-1])
    rows = max(1, to_frame(found["duration"], views.rate))
    individuals = describe_individuals(poses, skeleton, views.rate, rows)
    writer.add(np.hstack([part for own in individuals.values() for part in (*filmed, *own)]))
    widths = [view.shape[1] for view in next(iter(individuals.values()))]
    return found | {"views": [*found["views"], *widths], "subjects": list(individuals), "fps": poses.rate}
