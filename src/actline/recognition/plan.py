"""What a recogniser is to learn from, checked before any expensive work."""

import logging
from dataclasses import dataclass

from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.names import listing
from actline.data.clips import ClipOptions, open_clips, select
from actline.data.recording import Recording, paths_of
from actline.data.splits import refuse_copies
from actline.recognition.settings import ClipSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """A run's settings and clips."""

    settings: ClipSettings
    train: list[Recording]
    validation: list[Recording]

    @classmethod
    def of(cls, data: PathLike, options: ClipOptions, settings: ClipSettings) -> "Plan":
        """Reads a data set, and splits it."""
        dataset = open_clips(data, options)
        train = dataset.part(dataset.splits[1].train)
        held = dataset.part(dataset.splits[1].validation)
        if tests := len(dataset.recordings) - len(train) - len(held):
            log.info("%d clips are in the test split, and are not trained on.", tests)
        if settings.validation:
            clips = sorted(train + held, key=lambda clip: clip.name)
            held = select(clips, settings.validation)
            names = {clip.name for clip in held}
            train = [clip for clip in clips if clip.name not in names]
        if len(labels := {clip.label for clip in train}) < 2:
            raise ActlineError(
                f"Training needs clips of two classes or more, and {data} gives {listing(labels) or 'none'}. "
                "To train on a test split, pass --only split=test."
            )
        if unseen := sorted({clip.label for clip in held} - labels):
            raise ActlineError(f"All clips of {listing(unseen)} are held out for validation. Hold out others.")
        refuse_copies(paths_of(train), paths_of(held))
        return cls(settings, train, held)
