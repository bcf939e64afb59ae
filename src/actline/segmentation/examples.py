"""From recordings' features and labels to the examples that a model learns from."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from actline.core.cache import file_digest, key_digest
from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.core.names import listing
from actline.core.timeline import Timeline
from actline.data.dataset import Dataset
from actline.data.subjects import are_followed
from actline.encoders.isolating import features_of_each
from actline.formats.arrays import read_facts, read_features
from actline.pose.people import follow_everybody
from actline.segmentation.heads import NO_LABEL, Head
from actline.segmentation.inputs import Inputs
from actline.segmentation.pool import Example
from actline.segmentation.targets import frame_labels


def are_of_followed_people(dataset: Dataset, truths: Iterable[Timeline]) -> bool:
    """Says whether the labels are corrected results of `--people all`, whose people can be found again."""
    subjects = {s.subject for truth in truths for s in truth if s.is_action}
    are_videos = dataset.width is None and dataset.skeleton is None
    return are_videos and are_followed(subjects)


def of_recordings(
    files: Sequence[Path], truths: Sequence[Timeline], heads: Sequence[Head], inputs: Inputs, column: str
) -> list[Example]:
    """Returns an example for each individual of each recording. One that no labels ever name is only context."""
    labelled = {subject for truth in truths for subject in truth.subjects}
    examples = []
    for file, truth in zip(files, truths, strict=True):
        features = read_features(file, inputs.width, features_first=inputs.features_first)
        for place, name in enumerate(features.subjects or [""]):
            labels = frame_labels(
                truth, len(features), heads, inputs.rate or 1, name if name in labelled or not name else None
            )
            if place == 0 or (labels != NO_LABEL).any():
                load = partial(_values, inputs, file, place, len(labels))
                mark = _mark(file_digest(file), name)
                examples.append(Example(load, labels, truth.groups.get(column, ""), truth.video, mark))
    return examples


def of_people(
    videos: Sequence[Path], truths: Sequence[Timeline], heads: Sequence[Head], inputs: Inputs, column: str
) -> list[Example]:
    """Returns an example for each labelled person, in the time in which they are in sight."""
    rate = inputs.views.rate
    examples = []
    for video, truth in zip(videos, truths, strict=True):
        people = follow_everybody(video)
        if unknown := {s.subject for s in truth if s.is_action} - {person.name for person in people}:
            raise ActlineError(f"The labels name {listing(sorted(unknown))}, and {video} shows {len(people)} people.")
        for person, first, values in features_of_each(video, inputs.views, people, inputs.aspect):
            labels = frame_labels(truth, first + len(values), heads, rate, person.name)[first:]
            labels[[person.box_at((first + row + 0.5) / rate) is None for row in range(len(labels))]] = NO_LABEL
            if person.name in truth.subjects and len(labels):
                load = partial(np.asarray, values[: len(labels)])
                mark = _mark(file_digest(video), person.name)
                examples.append(Example(load, labels, truth.groups.get(column, ""), truth.video, mark))
    return examples


def _values(inputs: Inputs, file: Path, subject: int, frames: int) -> Floats:
    features = read_features(file, inputs.width, features_first=inputs.features_first)
    return list(features.by_subject().values())[subject][:frames]


def marks_of(file: Path) -> set[int]:
    """Returns the `Example.mark` of each individual in a feature file."""
    return {_mark(file_digest(file), name) for name in read_facts(file).get("subjects") or [""]}


def _mark(*parts: str) -> int:
    return int(key_digest(parts)[:15], 16)
