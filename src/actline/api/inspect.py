"""Describing whatever a path holds."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack

from actline.core.errors import ActlineError
from actline.core.exclusion import exclusive_sets
from actline.core.files import PathLike
from actline.core.keywords import DataKeywords
from actline.core.names import FEATURE_SUFFIXES, VIDEO_SUFFIXES, is_video, recordings_in
from actline.core.settings import takes
from actline.core.timeline import Segment, Timeline
from actline.data.clips import ClipOptions, open_clips
from actline.data.dataset import open_dataset
from actline.data.labels import find_labels, mark_predictions
from actline.data.options import DataOptions
from actline.formats import read_annotations
from actline.formats.arrays import open_array, read_facts
from actline.formats.explaining import explaining
from actline.formats.poses import read_poses
from actline.formats.poses.finding import is_pose_file, pose_files
from actline.formats.tables.columns import COLUMNS, is_time
from actline.formats.tables.reading import read_table
from actline.report.summary import time_spent
from actline.training.card import CARD, CHECKPOINTS, find_model, read_card


@takes(DataOptions)
def inspect(path: PathLike, **settings: Unpack[DataKeywords]) -> dict[str, Any]:
    """Describes a recording, data folder, annotation file or model. A data folder is checked as for training.

    Args:
        path: What to describe.
    """
    path = Path(path) if Path(path).exists() else find_model(path)
    options = DataOptions.of(settings)
    if not path.exists():
        raise ActlineError(f"{path} does not exist.")
    if (path / CARD).exists() or (path / CHECKPOINTS).exists():
        return read_card(path)
    with explaining() as readings:
        facts = _describe(path, options)
    read = [reading for reading in readings if "format" in reading]
    return facts | ({"read_as": read[0]} if read else {}) | ({"files_read": len(read)} if read[1:] else {})


def _describe(path: Path, options: DataOptions) -> dict[str, Any]:
    source = options.labels or find_labels(path)
    if not is_video(path) and is_pose_file(path):
        return _poses(path)
    if path.is_dir() and (
        recordings := recordings_in(path, VIDEO_SUFFIXES | FEATURE_SUFFIXES) or list(pose_files(path).values())
    ):
        if source is None:
            has_classes = all(is_video(own) and own.parent != path for own in recordings)
            has_classes &= len({own.parent for own in recordings}) > 1
            return _clips(path, None) if has_classes else {"kind": "unlabelled data", "videos": len(recordings)}
        return _clips(path, source) if _is_about_clips(source, options) else _data(path, options)
    if is_video(path):
        from actline.video import probe

        return {"kind": "video", **asdict(probe(path))}
    if path.suffix.lower() in FEATURE_SUFFIXES:
        values = open_array(path)
        return {"kind": "features", "shape": list(values.shape), "type": str(values.dtype), **read_facts(path)}
    timelines = mark_predictions(read_annotations(source or path, options.reading))
    return {
        "kind": "annotations",
        "videos": len(timelines),
        "tracks": sorted({track for timeline in timelines for track in timeline.tracks if track}),
        "subjects": sorted({subject for timeline in timelines for subject in timeline.subjects if subject}),
        "overlaps": sum(len(timeline.overlaps()) for timeline in timelines),
        **_actions(timelines),
    }


def _poses(path: Path) -> dict[str, Any]:
    poses = read_poses(path)
    individuals = [poses.subjects.index(name) for name in poses.individuals()]
    found = poses.confidence[:, individuals][..., [poses.points.index(name) for name in poses.body]] > 0
    return {
        "kind": "poses",
        "frames": len(poses),
        "dimensions": poses.places.shape[-1],
        "subjects": [name for name in poses.individuals() if name],
        "points": poses.body,
        "landmarks": list(poses.landmarks),
        "share_missing": round(1 - float(found.mean()), 3) if found.size else 1,
    }


def _is_about_clips(labels: Path, options: DataOptions) -> bool:
    """Says whether labels are a table that gives one action for each whole clip, and no time of any kind."""
    try:
        rows = read_table(labels, COLUMNS, ["video", "label"], options.reading.encoding) if labels.is_file() else []
    except ActlineError:
        return False
    is_timed = any(row[name] for row in rows for name in row if name != "duration" and is_time(name))
    return bool(rows) and not is_timed


def _clips(path: Path, labels: Path | None) -> dict[str, Any]:
    """Without a table, the folders are the classes."""
    clips = open_clips(path, ClipOptions(labels=labels)).recordings.values()
    return {"kind": "clips", "videos": len(clips), "labels": dict(sorted(Counter(c.label for c in clips).items()))}


def _data(path: Path, options: DataOptions) -> dict[str, Any]:
    dataset = open_dataset(path, options)
    dataset.split(options.split)
    truths = [recording.truth for recording in dataset.recordings.values()]
    sets = exclusive_sets(truths, dataset.fps)
    return {
        "kind": "data",
        "videos": len(truths),
        "unlabelled": dataset.unlabelled,
        "features": dataset.width,
        "duration": round(sum(truth.extent for truth in truths), 3),
        **({"points": dataset.skeleton.points, "landmarks": dataset.skeleton.landmarks} if dataset.skeleton else {}),
        **(
            {"heads": [f"{track or 'actions'}: {', '.join(labels)}" for track, labels in sets]} if len(sets) > 1 else {}
        ),
        "splits": {str(k): {"train": len(s.train), "test": len(s.test)} for k, s in dataset.splits.items()},
        **_actions(truths),
    }


def _actions(timelines: list[Timeline]) -> dict[str, Any]:
    """Counts people's labels, and apart from them a model's predictions and the time that nobody has looked at."""
    segments = [segment for timeline in timelines for segment in timeline]
    known, guesses = [s for s in segments if s.is_known], [s for s in segments if s.is_guess]
    unseen = sum(s.duration for s in segments if not s.is_known and not s.is_guess)
    return {
        "unit": " and ".join(sorted({timeline.unit for timeline in timelines})),
        "segments": len(known),
        "labels": _by_label(known),
        **({"predictions": _by_label(guesses)} if guesses else {}),
        **({"not_looked_at": round(unseen, 3)} if unseen else {}),
    }


def _by_label(segments: list[Segment]) -> dict[str, dict[str, float]]:
    return {
        label: {"segments": own.segments, "time": round(own.time, 3)} for label, own in time_spent(segments).items()
    }
