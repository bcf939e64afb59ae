"""From a checked data set to training examples: features extracted, and labels put on their rows."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from actline.datasets.dataset import Dataset
from actline.datasets.recording import Recording
from actline.datasets.splits import Split, refuse_copies
from actline.encoders.extraction import feature_file
from actline.encoders.registry import DEFAULT, load_encoder
from actline.errors import ActlineError
from actline.formats.arrays import read_facts, read_features
from actline.names import listing
from actline.segmentation.losses import UNLABELLED
from actline.segmentation.pool import Example
from actline.timeline import BACKGROUND, Features, Segment, to_frame
from actline.workflows.options import EncoderOptions
from actline.workflows.workers import run_jobs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FeatureSet:
    """A data set whose recordings all have a feature file."""

    dataset: Dataset
    files: dict[str, Path]
    rate: float | None
    encoder_identity: str | None
    encoder_folder: Path | None

    @classmethod
    def of(cls, dataset: Dataset, names: Sequence[str], options: EncoderOptions) -> "FeatureSet":
        """Extracts the named videos' features, or finds them in the cache. Feature files are taken as they are."""
        paths = {name: dataset.recordings[name].path for name in names}
        if dataset.width is None:
            encoder = load_encoder(options.encoder or DEFAULT, options.device)
            rate = options.rate or encoder.rate
            files = run_jobs(partial(feature_file, encoder=encoder, rate=rate), paths, "Extracting features")
            return cls(dataset, dict(files), rate, encoder.identity, encoder.folder)
        first = dataset.recordings[names[0]]
        named = load_encoder(options.encoder, options.device) if options.encoder else None
        if (named and named.identity != first.encoder) or options.rate not in (None, first.rate):
            raise ActlineError(
                f"{dataset.root} holds features from {first.encoder or 'an unknown encoder'}, and --encoder or --rate "
                "asks for others. Leave them out, or train on the videos. The rate of feature files is --fps."
            )
        return cls(dataset, paths, first.rate, first.encoder, named.folder if named else None)

    def refuse_leaks(self, split: Split) -> None:
        """Raises if a test video trained the encoder, or has the pictures of a training video in another file."""
        if seen := [name for name in split.test if read_facts(self.files[name]).get("trained_the_encoder")]:
            raise ActlineError(
                f"The encoder was trained on the test videos {listing(seen, 5)}, so their score would flatter the "
                "model. Train the encoder without them, or test on others."
            )
        # Different videos in which an encoder finds nothing have the same features too.
        telling = [name for name in split.test if self.features(name).values.any()]
        refuse_copies(replace(split, test=telling), self.files)

    def features(self, name: str) -> Features:
        return read_features(self.files[name], self.dataset.width, features_first=self.dataset.features_first)

    def values(self, name: str, count: int) -> NDArray[np.floating]:
        return self.features(name).values[:count]

    def examples(self, names: Sequence[str]) -> tuple[list[Example], list[str]]:
        """Returns the named recordings as examples, and the classes: `mapping.txt`'s, and any more that they use."""
        recordings = [self.dataset.recordings[name] for name in names]
        used = {s.label for recording in recordings for s in recording.truth if s.is_known}
        classes = [*(self.dataset.classes or []), *sorted(used - set(self.dataset.classes or []))]
        examples, lost = [], list[Segment]()
        for recording in recordings:
            labels = self._labels(recording, classes, lost)
            examples.append(Example(partial(self.values, recording.name, len(labels)), labels))
        if lost := [s for s in lost if s.origin]:
            where = listing([f"{s.origin} ('{s.label}')" for s in lost], 5)
            log.warning("%d segments fall between two frames of features: %s. Raise --rate.", len(lost), where)
        if all((example.labels == UNLABELLED).all() for example in examples):
            raise ActlineError("No frame of the training videos has a label. Label some, or raise --rate.")
        if used == {BACKGROUND}:
            raise ActlineError("The training videos show no action, only background. Label some, or check --track.")
        return examples, classes

    def _labels(self, recording: Recording, classes: list[str], lost: list[Segment]) -> NDArray[np.int32]:
        rate, index = self.rate or 1, {label: i for i, label in enumerate(classes)}
        count = min(len(self.features(recording.name)), max(1, to_frame(recording.truth.extent, rate)))
        labels = np.full(count, UNLABELLED, np.int32)
        for segment in (s for s in recording.truth if s.is_known):
            rows = labels[to_frame(segment.start, rate) : to_frame(segment.end, rate)]
            rows[:] = index[segment.label]
            if len(rows) == 0:
                lost.append(segment)
        return labels
