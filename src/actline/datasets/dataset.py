"""Opening a data folder: one check that lists every problem."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from actline.datasets.coverage import settle_unlabelled
from actline.datasets.labels import IF_WATCHED, find_labels, no_labels, read_labels, spelling_problems
from actline.datasets.options import DataOptions
from actline.datasets.orientation import find_width
from actline.datasets.recording import Recording, feature_recording, one_at_a_time, video_recording
from actline.datasets.splits import Split, find_splits
from actline.errors import ActlineError, Problems, problems_of
from actline.files import PathLike
from actline.formats.arrays import open_array, read_facts
from actline.formats.mstcn import find_part
from actline.formats.reading import on_track
from actline.names import FEATURE_SUFFIXES, VIDEO_SUFFIXES, NameIndex, listing, named_files
from actline.progress import track
from actline.timeline import Timeline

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
    classes: list[str] | None
    unlabelled: list[str]
    width: int | None
    features_first: bool


def open_dataset(data: PathLike, labels: PathLike | None = None, options: DataOptions | None = None) -> Dataset:
    """Reads and checks a folder of videos or of feature files, or one in MS-TCN's layout.

    Args:
        data: The folder.
        labels: An annotation file or a folder of them; by default, the data folder's own.
        options: What the files leave open.

    Raises:
        Problems: With every fault found.
    """
    root, options, problems = Path(data), options or DataOptions(), list[str]()
    files, are_features = _find_recordings(root)
    source = Path(labels) if labels else find_labels(root)
    if source is None:
        example = next((f" {path}" for path in sorted(root.glob("*.csv"))), " FILE")
        raise ActlineError(f"{root} has no labels.csv or groundTruth folder. Add one, or pass --labels{example}.")
    timelines, classes = read_labels(source, root, options, problems)
    unreadable = bool(problems) and not timelines
    if classes is None and not unreadable:
        with _noting(problems):
            problems += spelling_problems([t.as_truth() for t in on_track(timelines, options.track, source)])
    truths = _match(timelines, files, source, root, problems)
    if options.all_watched:
        truths = {name: truths.get(name, Timeline()) for name in sorted(files)}
    truths = {name: timeline.as_truth() for name, timeline in truths.items() if timeline.is_watched}
    if not truths and not problems:
        problems.append(no_labels(source, timelines))

    width, features_first = None, False
    make: Callable[[str, Path, Timeline], Recording] = video_recording
    if are_features:
        width, features_first = _orient(files, truths, options, problems, mstcn=bool(find_part(root, "groundTruth")))
        make = partial(feature_recording, options=options, width=width or 0, features_first=features_first)
    recordings = {}
    for name in track(truths if width or not are_features else {}, "Checking", len(truths)):
        with _noting(problems):
            recordings[name] = make(name, files[name], truths[name])
    problems += _mixed_sources(recordings)
    splits = {} if unreadable else find_splits(root, truths, options.group, problems)
    with _noting(problems):
        whole = settle_unlabelled({name: r.truth for name, r in recordings.items()}, options.unlabelled)
    if problems:
        raise Problems(dict.fromkeys(problems))
    for truth in on_track(list(whole.values()), options.track, source):
        recordings[truth.video] = replace(recordings[truth.video], truth=one_at_a_time(truth, options))
    if unlabelled := [name for name in files if name not in truths]:
        log.warning("Left out %d videos that have no labels: %s. %s", len(unlabelled), listing(unlabelled), IF_WATCHED)
    return Dataset(root, recordings, splits, classes, unlabelled, width, features_first)


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except ActlineError as error:
        problems += problems_of(error)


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


def _match(
    timelines: list[Timeline], files: Mapping[str, Path], source: Path, root: Path, problems: list[str]
) -> dict[str, Timeline]:
    """Gives each recording its labels."""
    index, truths = NameIndex(files), dict[str, Timeline]()
    for timeline in timelines:
        where = (timeline and timeline[0].origin) or source
        try:
            name = index.find(timeline.video or source.stem)
        except ActlineError as error:
            problems.append(f"{where}: {error}")
            continue
        if name is None and not timeline.video and len(files) == 1:
            (name,) = files
        if name is None and not timeline.is_watched:
            continue
        if name is None and timeline.video:
            problems.append(f"{where}: '{timeline.video}' is not in {root}. Correct the name, or add the file.")
        elif name is None:
            problems.append(f"{source} doesn't say which video it labels. Add a video column, or name it as the video.")
        elif name in truths:
            problems.append(f"{where}: '{timeline.video}' and '{truths[name].video}' both mean {name}. Use one name.")
        else:
            truths[name] = timeline
    return dict(sorted(truths.items()))


def _orient(
    files: Mapping[str, Path], truths: Mapping[str, Timeline], options: DataOptions, problems: list[str], *, mstcn: bool
) -> tuple[int | None, bool]:
    shapes = {}
    for name in truths:
        with _noting(problems):
            shapes[name] = open_array(files[name]).shape
            if read_facts(files[name]):
                return shapes[name][1], False
    if shapes:
        with _noting(problems):
            return find_width(list(shapes.values()), [truths[name] for name in shapes], options, mstcn=mstcn)
    return None, False


def _mixed_sources(recordings: Mapping[str, Recording]) -> Iterator[str]:
    kinds = {(r.encoder, r.rate): r for r in recordings.values()}
    if len(kinds) > 1:
        found = "; ".join(f"{r.path} from {r.encoder or 'an unknown encoder'} at {r.rate}" for r in kinds.values())
        yield f"The features are of several kinds: {found}. Extract them all in one way."
