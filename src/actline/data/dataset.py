"""Opening a data folder: one check that lists every problem."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from actline.core.errors import ActlineError, Problems, noting, raise_any
from actline.core.files import PathLike
from actline.core.names import FEATURE_SUFFIXES, VIDEO_SUFFIXES, listing, named_files
from actline.core.poses import Skeleton
from actline.core.progress import with_progress
from actline.core.timeline import Timeline
from actline.data.coverage import settle_unlabelled, watched
from actline.data.labels import IF_WATCHED, find_labels, no_labels, read_classes, read_labels, spelling_problems
from actline.data.matching import match
from actline.data.options import DataOptions
from actline.data.orientation import find_width
from actline.data.posed import find_skeleton, need_own_skeleton
from actline.data.recording import Recording, feature_recording, learnable, paths_of, pose_recording, video_recording
from actline.data.splits import Split, choose_split, find_splits, refuse_copies
from actline.data.subjects import with_subjects
from actline.formats.arrays import read_facts
from actline.formats.mstcn import find_part
from actline.formats.poses.finding import FOLDER as POSES, is_pose_file, pose_files
from actline.formats.reading import on_track

log = logging.getLogger(__name__)

Kind = Literal["videos", "poses", "features"]


@dataclass(frozen=True)
class Dataset:
    """Labelled recordings that passed the check.

    Attributes:
        classes: Those of `mapping.txt`, if there is one.
        unlabelled: Videos that were left out.
        width: Features in a frame; None for videos.
        skeleton: The points that are used, if the recordings are read as poses.
        features_first: Whether most arrays are stored as `(features, frames)`.
    """

    root: Path
    recordings: dict[str, Recording]
    splits: dict[int, Split]
    classes: list[str] | None = None
    unlabelled: Sequence[str] = ()
    width: int | None = None
    features_first: bool = False
    skeleton: Skeleton | None = None

    @property
    def fps(self) -> float | None:
        """The lowest of the recordings' frame rates."""
        return min(filter(None, (recording.rate for recording in self.recordings.values())), default=None)

    def part(self, names: Iterable[str]) -> list[Recording]:
        return [self.recordings[name] for name in names]

    def split(self, number: int | None) -> Split:
        """Returns a split in which nothing that is scored is a copy of what is learned. With None, all is learned."""
        if number is None:
            return Split(list(self.recordings), [])
        split = choose_split(self.splits, number, self.root)
        refuse_copies(paths_of(self.part(split.train)), paths_of(self.part(split.test)))
        return split


def open_dataset(data: PathLike, options: DataOptions | None = None, *, with_poses: bool = False) -> Dataset:
    """Reads and checks a folder of videos, pose files or feature files, or one in MS-TCN's layout.

    Args:
        with_poses: Whether videos will be read through their pose files, if those have a skeleton of their own.

    Raises:
        Problems: With every fault found.
    """
    root = Path(data)
    options = options or DataOptions.of()
    problems: list[str] = []
    files, kind = find_recordings(root)
    source = options.labels or find_labels(root)
    if source is None:
        example = next((f" {path}" for path in sorted(root.glob("*.csv")) if not is_pose_file(path)), " FILE")
        raise ActlineError(f"{root} has no labels.csv or groundTruth folder. Add one, or pass --labels{example}.")
    timelines = read_labels(source, options.reading, problems)
    on_chosen_track = on_track(timelines, options.reading.track, source)
    classes = None
    with noting(problems):
        classes = read_classes(root, on_chosen_track, options.reading.encoding, problems)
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
    dataset = dataset_of(root, files, kind, truths, options, problems, with_poses=with_poses)
    if unlabelled := [name for name in files if name not in truths]:
        log.warning("Left out %d videos that have no labels: %s. %s", len(unlabelled), listing(unlabelled), IF_WATCHED)
    return replace(dataset, classes=classes, unlabelled=unlabelled)


def dataset_of(
    root: Path,
    files: Mapping[str, Path],
    kind: Kind,
    truths: dict[str, Timeline],
    options: DataOptions,
    problems: list[str],
    *,
    with_poses: bool,
) -> Dataset:
    """Checks labels against the recordings of the same names, and raises with these faults and the earlier ones."""
    width, features_first = None, False
    skeleton = None
    labelled = [files[name] for name in truths]
    make: Callable[[str, Path, Timeline], Recording] = video_recording
    if kind == "features":
        width, features_first = find_width(files, truths, options, problems, mstcn=bool(find_part(root, "groundTruth")))
        make = partial(feature_recording, fps=options.reading.fps, width=width or 0, features_first=features_first)
    elif kind == "poses" or (with_poses and (options.skeleton.given() or need_own_skeleton(labelled))):
        make = partial(pose_recording, fps=options.reading.fps)
        with noting(problems):
            skeleton = find_skeleton(labelled, options.reading.fps, options.skeleton)
    elif options.skeleton.given():
        problems.append("--points and --landmarks are about pose files. For those of videos, pass --encoder pose.")
    recordings = {}
    for name in with_progress(truths if width or kind != "features" else {}, "Checking", len(truths)):
        with noting(problems):
            recordings[name] = make(name, files[name], truths[name])
    problems += _mixed_sources(recordings) if kind == "features" else []
    with noting(problems):
        truths |= _settled(recordings, options, root)
    splits = find_splits(root, truths, options.group, problems)
    raise_any(problems)
    dataset = Dataset(root, recordings, splits, width=width, features_first=features_first, skeleton=skeleton)
    for truth in learnable(list(truths.values()), options.meaning.overlaps, dataset.fps):
        recordings[truth.video] = replace(recordings[truth.video], truth=truth)
    return dataset


def find_recordings(root: Path) -> tuple[dict[str, Path], Kind]:
    """Returns the recordings by name, and their kind. A `features` folder comes first, then videos, then poses."""
    if not root.is_dir():
        raise ActlineError(f"{root} is not a folder. Give the folder that holds the videos, poses or features.")
    inner = find_part(root, "features")
    if inner and (arrays := named_files(inner, FEATURE_SUFFIXES)):
        return arrays, "features"
    if videos := named_files(root, VIDEO_SUFFIXES):
        return videos, "videos"
    if poses := pose_files(root):
        return {name.removeprefix(f"{POSES}/"): path for name, path in poses.items()}, "poses"
    if arrays := named_files(root, FEATURE_SUFFIXES):
        return arrays, "features"
    raise ActlineError(f"{root} holds no videos, no pose files and no .npy feature files.")


def _settled(recordings: Mapping[str, Recording], options: DataOptions, source: Path) -> dict[str, Timeline]:
    """Returns the labels of the chosen track, with the time that was not looked at marked and their subjects known."""
    truths = settle_unlabelled({name: r.truth for name, r in recordings.items()}, options.meaning.unlabelled)
    truths = dict(zip(truths, on_track(list(truths.values()), options.reading.track, source), strict=True))
    individuals = {name: recording.individuals for name, recording in recordings.items()}
    if options.meaning.overlaps and not any(len(names) > 1 for names in individuals.values()):
        return {name: truth.changed(subject="") for name, truth in truths.items()}
    return with_subjects(truths, individuals)


def _mixed_sources(recordings: Mapping[str, Recording]) -> Iterator[str]:
    kinds = {(r.encoder, r.rate, str(read_facts(r.path).get("skeleton"))): r for r in recordings.values()}
    if len(kinds) > 1:
        found = "; ".join(f"{r.path} from {r.encoder or 'an unknown encoder'} at {r.rate}" for r in kinds.values())
        yield f"The features are of several kinds or skeletons: {found}. Extract them all in one way."
