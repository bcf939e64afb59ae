"""Data sets of clips with one label each: a table, class folders, or one of the data sets of `formats.adl`."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from actline.core.errors import ActlineError, raise_any
from actline.core.files import PathLike
from actline.core.names import VIDEO_SUFFIXES, listing, named_files, video_name
from actline.core.settings import Settings
from actline.core.timeline import Segment, Timeline
from actline.data.dataset import Dataset
from actline.data.labels import spelling_problems
from actline.data.matching import match
from actline.data.recording import Recording
from actline.data.splits import Split
from actline.formats import adl
from actline.formats.poses.finding import FOLDER as POSES
from actline.formats.tables.columns import COLUMNS
from actline.formats.tables.reading import read_table

log = logging.getLogger(__name__)

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_TABLES = [f"labels{suffix}" for suffix in (".csv", ".tsv", ".xlsx")]


class ClipOptions(Settings):
    """Which clips are read, and where their labels are."""

    labels: Path | None = None
    """A table with the columns video and label; by default DATA/labels.csv, or else the folders are the classes."""
    encoding: str | None = None
    """The text's encoding, such as cp1250. By default it is recognised from the content."""
    only: tuple[str, ...] = ()
    """COLUMN=A,B keeps the clips with one of these values, and COLUMN!=A,B the others. May be repeated."""
    correspondences: Path | None = None
    """A table with the columns action and label, which renames classes and leaves out those that it lacks."""


def open_clips(data: PathLike, options: ClipOptions | None = None) -> Dataset:
    """Lists the clips of a folder, or of a table that lies in their folder. A listed video may be missing.

    Their one split is that of their `split` column. If `only` chooses by that column, any clip may train or test.
    """
    options = options or ClipOptions()
    data = Path(data).absolute()
    if not data.exists():
        raise ActlineError(f"{data} does not exist.")
    folder, table = (data, options.labels) if data.is_dir() else (data.parent, data)
    table = table or next((folder / name for name in _TABLES if (folder / name).is_file()), None)
    videos = {n: path for n, path in named_files(folder, VIDEO_SUFFIXES).items() if not n.startswith(f"{POSES}/")}
    renamed = adl.read_correspondences(options.correspondences) if options.correspondences else None
    if table:
        clips = _from_table(table, folder, videos, options.encoding)
    elif clips := _from_names(videos):
        renamed = adl.CORRESPONDENCES if renamed is None else renamed
    else:
        clips = _from_folders(videos)
    if not clips:
        raise ActlineError(
            f"{data} holds no labelled clips. Put the videos in one folder for each class, "
            "or list them in labels.csv with the columns video and label."
        )
    if unlabelled := sorted(videos.keys() - {clip.name for clip in clips}):
        log.warning("Videos without a label: %d (%s). They are left out.", len(unlabelled), listing(unlabelled))
    raise_any(spelling_problems([clip.truth for clip in clips]))
    clips = sorted(clips if renamed is None else _rename(clips, renamed), key=lambda clip: clip.name)
    for condition in options.only:
        clips = select(clips, condition)
    chosen = any(condition.partition("=")[0].strip(" !").casefold() == "split" for condition in options.only)
    parts = {clip.name: clip.truth.groups.get("split") for clip in clips}
    split = Split(
        train=[name for name, part in parts.items() if part != "validation" and (chosen or part != "test")],
        test=[name for name, part in parts.items() if chosen or part == "test"],
        validation=[name for name, part in parts.items() if part == "validation"],
    )
    return Dataset(data, {clip.name: clip for clip in clips}, {1: split}, unlabelled=unlabelled)


def select(clips: Sequence[Recording], condition: str) -> list[Recording]:
    """Returns the clips that meet a condition such as "subject=ann,bo" or "label!=skip"."""
    column, equals, listed = condition.partition("=")
    negated = column.endswith("!")
    column = column.removesuffix("!").strip().casefold()
    columns = ["label", *sorted({name for clip in clips for name in clip.truth.groups})]
    if not equals or column not in columns:
        raise ActlineError(f"'{condition}' is not COLUMN=A,B with one of these columns: {', '.join(columns)}.")
    values = [clip.label if column == "label" else clip.truth.groups.get(column, "") for clip in clips]
    wanted = {listed} if listed in values else {value.strip() for value in listed.split(",")}
    if unknown := wanted - set(values):
        raise ActlineError(
            f"No clip has the {column} {listing(sorted(unknown))}. There are: {listing(sorted(set(values)), 30)}."
        )
    if not (chosen := [clip for clip, value in zip(clips, values, strict=True) if (value in wanted) != negated]):
        raise ActlineError(f"No clip is left by '{condition}'.")
    return chosen


def _truth(video: str, label: str, groups: Mapping[str, str], origin: str = "") -> Timeline:
    composed = unicodedata.normalize("NFC", label)  # macOS stores accents apart in folder names
    return Timeline([Segment(0, 1, composed, origin=origin or video)], video, 1, "clips", groups)


def _from_table(table: Path, folder: Path, videos: Mapping[str, Path], encoding: str | None) -> list[Recording]:
    truths: dict[str, Timeline] = {}
    problems = []
    for row in read_table(table, {name: COLUMNS[name] for name in ("video", "label")}, ["video", "label"], encoding):
        groups = {name: cell for name, cell in row.items() if name not in ("video", "label")}
        if row["split"]:
            groups["split"] = _SPLITS.get(row["split"].lower(), row["split"])
        truth = _truth(row["video"], row["label"], groups, row.origin)
        if not row["video"] or not row["label"]:
            problems.append(f"{row.origin}: give both a video and its label, or remove the row.")
        elif (first := truths.setdefault(video_name(truth.video), truth)).labels != truth.labels:
            problems.append(
                f"{row.origin}: {truth.video} is both '{first[0].label}' and '{row['label']}', and a clip has one "
                "label. For labels with times, use `actline train`."
            )
    # A file that is just where the table says is that file, even outside the folder.
    exact = {name: truth for name, truth in truths.items() if (folder / truth.video).is_file()}
    found, missing = match((truth for name, truth in truths.items() if name not in exact), videos, table, problems)
    raise_any(problems)
    names = {path: name for name, path in videos.items()}
    clips = [Recording(name, videos[name], truth) for name, truth in found.items()]
    for truth in [*exact.values(), *missing]:
        path = folder / truth.video
        clips.append(Recording(names.get(path) or video_name(truth.video), path, truth))
    return clips


def _from_names(videos: Mapping[str, Path]) -> list[Recording]:
    named = {name: parsed for name, path in videos.items() if (parsed := adl.parse_name(path.stem))}
    if 2 * len(named) <= len(videos):
        return []
    log.info("Reading %s by its file names.", " and ".join(sorted({parsed.data_set for parsed in named.values()})))
    return [Recording(name, videos[name], _truth(name, parsed.action, parsed.groups)) for name, parsed in named.items()]


def _from_folders(videos: Mapping[str, Path]) -> list[Recording]:
    clips = []
    for name, path in videos.items():
        folders = name.split("/")[:-1]
        if len(folders) > 1 and folders[0].lower() in _SPLITS:
            clips.append(Recording(name, path, _truth(name, folders[1], {"split": _SPLITS[folders[0].lower()]})))
        elif folders:
            clips.append(Recording(name, path, _truth(name, folders[0], {})))
    return clips


def _rename(clips: Sequence[Recording], labels: Mapping[str, str]) -> list[Recording]:
    kept = [replace(clip, truth=clip.truth.changed(label=labels[clip.label])) for clip in clips if clip.label in labels]
    others = Counter(clip.label for clip in clips if clip.label not in labels)
    if not kept:
        raise ActlineError(
            f"None of the classes {listing(others)} has a correspondence. Give them in --correspondences."
        )
    if others:
        log.warning("%d clips of classes without a correspondence are left out: %s.", others.total(), listing(others))
    return kept
