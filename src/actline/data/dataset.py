"""Opening a data folder: one check that lists every problem."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from actline.core.errors import ActlineError, Problems, noting, raise_any
from actline.core.files import PathLike
from actline.core.names import FEATURE_SUFFIXES, VIDEO_SUFFIXES, listing, named_files
from actline.core.progress import with_progress
from actline.core.timeline import Timeline
from actline.data.coverage import settle_unlabelled, watched
from actline.data.labels import (
    IF_WATCHED,
    find_labels,
    no_labels,
    overlap_problems,
    read_classes,
    read_labels,
    spelling_problems,
)
from actline.data.matching import match
from actline.data.options import DataOptions
from actline.data.orientation import find_width
from actline.data.recording import Recording, feature_recording, one_at_a_time, paths_of, video_recording
from actline.data.splits import Split, choose_split, find_splits, refuse_copies
from actline.formats.mstcn import find_part
from actline.formats.reading import on_track

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """Labelled recordings that passed the check.

    Attributes:
        classes: Those of `mapping.txt`, if there is one.
        unlabelled: Videos that were left out.
        width: Features in a frame; None for videos.
        features_first: Whether most arrays are stored as `(features, frames)`.
    """

    root: Path
    recordings: dict[str, Recording]
    splits: dict[int, Split]
    classes: list[str] | None = None
    unlabelled: Sequence[str] = ()
    width: int | None = None
    features_first: bool = False

    def part(self, names: Iterable[str]) -> list[Recording]:
        return [self.recordings[name] for name in names]

    def split(self, number: int | None) -> Split:
        """Returns a split in which nothing that is scored is a copy of what is learned. With None, all is learned."""
        if number is None:
            return Split(list(self.recordings), [])
        split = choose_split(self.splits, number, self.root)
        refuse_copies(paths_of(self.part(split.train)), paths_of(self.part(split.test)))
        return split


def open_dataset(data: PathLike, options: DataOptions | None = None) -> Dataset:
    """Reads and checks a folder of videos or of feature files, or one in MS-TCN's layout.

    Raises:
        Problems: With every fault found.
    """
    root = Path(data)
    options = options or DataOptions.of()
    problems: list[str] = []
    files, are_features = _find_recordings(root)
    source = options.labels or find_labels(root)
    if source is None:
        example = next((f" {path}" for path in sorted(root.glob("*.csv"))), " FILE")
        raise ActlineError(f"{root} has no labels.csv or groundTruth folder. Add one, or pass --labels{example}.")
    timelines = read_labels(source, options.reading, problems)
    on_chosen_track = on_track(timelines, options.reading.track, source)
    if options.meaning.overlaps is None:
        problems += [fault for timeline in on_chosen_track for fault in overlap_problems(timeline.as_truth())]
    classes = None
    with noting(problems):
        classes = read_classes(root, on_chosen_track, problems)
    problems += spelling_problems(on_chosen_track) if classes is None else []

    found, strangers = match(timelines, files, source, problems)
    problems += [
        f"{timeline.origin or source}: '{timeline.video}' is not in {root}. Correct the name, or add the file."
        for timeline in strangers
        if timeline.is_watched
    ]
    truths = watched(found, files, all_watched=options.meaning.all_watched)
    if not truths:
        raise Problems(problems or [no_labels(source, timelines)])

    width, features_first = None, False
    make: Callable[[str, Path, Timeline], Recording] = video_recording
    if are_features:
        width, features_first = find_width(files, truths, options, problems, mstcn=bool(find_part(root, "groundTruth")))
        make = partial(feature_recording, fps=options.reading.fps, width=width or 0, features_first=features_first)
    recordings = {}
    for name in with_progress(truths if width or not are_features else {}, "Checking", len(truths)):
        with noting(problems):
            recordings[name] = make(name, files[name], truths[name])
    problems += _mixed_sources(recordings)
    splits = find_splits(root, truths, options.group, problems)
    with noting(problems):
        truths = settle_unlabelled({name: r.truth for name, r in recordings.items()}, options.meaning.unlabelled)
    raise_any(problems)

    for truth in on_track(list(truths.values()), options.reading.track, source):
        recordings[truth.video] = replace(recordings[truth.video], truth=one_at_a_time(truth, options.meaning.overlaps))
    if unlabelled := [name for name in files if name not in truths]:
        log.warning("Left out %d videos that have no labels: %s. %s", len(unlabelled), listing(unlabelled), IF_WATCHED)
    return Dataset(root, recordings, splits, classes, unlabelled, width, features_first)


def _find_recordings(root: Path) -> tuple[dict[str, Path], bool]:
    """Returns the recordings by name, and whether they are feature files. A `features` folder comes before videos."""
    if not root.is_dir():
        raise ActlineError(f"{root} is not a folder. Give the folder that holds the videos or the feature files.")
    inner = find_part(root, "features")
    if inner and (arrays := named_files(inner, FEATURE_SUFFIXES)):
        return arrays, True
    if videos := named_files(root, VIDEO_SUFFIXES):
        return videos, False
    if arrays := named_files(root, FEATURE_SUFFIXES):
        return arrays, True
    raise ActlineError(f"{root} holds no videos and no .npy feature files.")


def _mixed_sources(recordings: Mapping[str, Recording]) -> Iterator[str]:
    kinds = {(r.encoder, r.rate): r for r in recordings.values()}
    if len(kinds) > 1:
        found = "; ".join(f"{r.path} from {r.encoder or 'an unknown encoder'} at {r.rate}" for r in kinds.values())
        yield f"The features are of several kinds: {found}. Extract them all in one way."
