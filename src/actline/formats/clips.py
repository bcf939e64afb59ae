"""Data sets of clips with one label each: a table, class folders, or one of the data sets of `adl`."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import field_validator

from actline.errors import ActlineError, Problems
from actline.files import PathLike
from actline.formats import adl
from actline.formats.columns import COLUMNS
from actline.formats.poses import FOLDER as POSES
from actline.formats.table import read_table
from actline.names import VIDEO_SUFFIXES, NameIndex, listing, named_files, video_name
from actline.settings import Settings

log = logging.getLogger(__name__)

TRAIN, VALIDATION, TEST = "train", "validation", "test"
_SPLITS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["val", "valid", "validation", "dev"], VALIDATION),
    **dict.fromkeys(["test", "testing"], TEST),
}
_TABLES = [f"labels{suffix}" for suffix in (".csv", ".tsv", ".xlsx")]


class ClipOptions(Settings):
    """Which clips are read, and where their labels are."""

    labels: Path | None = None
    """A table with the columns video and label; by default DATA/labels.csv, or else the folders are the classes."""
    only: tuple[str, ...] = ()
    """COLUMN=A,B keeps the clips with one of these values, and COLUMN!=A,B the others. May be repeated."""
    correspondences: Path | None = None
    """A table with the columns action and label, which renames classes and leaves out those that it lacks."""

    @field_validator("only", mode="before")
    @classmethod
    def _several(cls, only: object) -> object:
        return [only] if isinstance(only, str) else only

    @property
    def names_split(self) -> bool:
        """Whether the user has chosen the split, in place of the usual one for training or scoring."""
        return any(condition.partition("=")[0].strip(" !").casefold() == "split" for condition in self.only)


@dataclass(frozen=True)
class Clip:
    """A labelled video.

    Attributes:
        name: Its path in the data set, without the extension.
        groups: Other facts, such as "subject". "split" is `TRAIN`, `VALIDATION` or `TEST` where the data set says.
    """

    name: str
    path: Path
    label: str
    groups: Mapping[str, str] = field(default_factory=dict)

    @property
    def split(self) -> str:
        return self.groups.get("split", "")


def read_clips(data: PathLike, options: ClipOptions | None = None) -> list[Clip]:
    """Lists the clips of a folder, or of a table that lies in their folder. A listed video may be missing."""
    options, data = options or ClipOptions(), Path(data).absolute()
    if not data.exists():
        raise ActlineError(f"{data} does not exist.")
    folder, table = (data, options.labels) if data.is_dir() else (data.parent, data)
    table = table or next((folder / name for name in _TABLES if (folder / name).is_file()), None)
    videos = {n: path for n, path in named_files(folder, VIDEO_SUFFIXES).items() if not n.startswith(f"{POSES}/")}
    renamed = adl.read_correspondences(options.correspondences) if options.correspondences else None
    if table:
        clips = _from_table(table, folder, videos)
    elif clips := _from_names(videos):
        renamed = adl.CORRESPONDENCES if renamed is None else renamed
    else:
        clips = _from_folders(videos)
    if not clips:
        raise ActlineError(
            f"{data} holds no labelled clips. Put the videos in one folder for each class, "
            "or list them in labels.csv with the columns video and label."
        )
    if unlabelled := videos.keys() - {clip.name for clip in clips}:
        log.warning("Videos without a label: %d (%s). They are left out.", len(unlabelled), listing(sorted(unlabelled)))
    clips = _one_spelling(clips)
    clips = sorted(clips if renamed is None else _rename(clips, renamed), key=lambda clip: clip.name)
    for condition in options.only:
        clips = select(clips, condition)
    return clips


def select(clips: Sequence[Clip], condition: str) -> list[Clip]:
    """Returns the clips that meet a condition such as "subject=ann,bo" or "label!=skip"."""
    column, equals, listed = condition.partition("=")
    column, negated = column.removesuffix("!").strip().casefold(), column.endswith("!")
    columns = ["label", *sorted({name for clip in clips for name in clip.groups})]
    if not equals or column not in columns:
        raise ActlineError(f"'{condition}' is not COLUMN=A,B with one of these columns: {', '.join(columns)}.")
    values = [clip.label if column == "label" else clip.groups.get(column, "") for clip in clips]
    wanted = {listed} if listed in values else {value.strip() for value in listed.split(",")}
    if unknown := wanted - set(values):
        raise ActlineError(
            f"No clip has the {column} {listing(sorted(unknown))}. There are: {listing(sorted(set(values)), 30)}."
        )
    if not (chosen := [clip for clip, value in zip(clips, values, strict=True) if (value in wanted) != negated]):
        raise ActlineError(f"No clip is left by '{condition}'.")
    return chosen


def _from_table(table: Path, folder: Path, videos: Mapping[str, Path]) -> list[Clip]:
    index, names, problems = NameIndex(videos), {path: name for name, path in videos.items()}, []
    clips: dict[str, Clip] = {}
    for row in read_table(table, {name: COLUMNS[name] for name in ("video", "label")}, ["video", "label"]):
        groups, written = dict(row), row["video"]
        del groups["video"], groups["label"]
        if not written or not row["label"]:
            problems.append(f"{row.origin}: give both a video and its label, or remove the row.")
            continue
        if row["split"]:
            groups["split"] = _SPLITS.get(row["split"].lower(), row["split"])
        try:
            # A file that is just where the table says is that file, even outside the folder.
            name = None if (folder / written).is_file() else index.find(written)
        except ActlineError as error:
            problems.append(f"{row.origin}: {error}")
            continue
        path = folder / written if name is None else videos[name]
        name = name or names.get(path) or video_name(written)
        clip = Clip(name, path, row["label"], groups)
        if (first := clips.setdefault(clip.name, clip)).label != clip.label:
            problems.append(
                f"{row.origin}: {written} is both '{first.label}' and '{clip.label}', and a clip has one label. "
                "For labels with times, use `actline train`."
            )
    if problems:
        raise Problems(problems)
    return list(clips.values())


def _from_names(videos: Mapping[str, Path]) -> list[Clip]:
    named = {name: parsed for name, path in videos.items() if (parsed := adl.parse_name(path.stem))}
    if 2 * len(named) <= len(videos):
        return []
    log.info("Reading %s by its file names.", " and ".join(sorted({parsed.data_set for parsed in named.values()})))
    return [Clip(name, videos[name], parsed.action, parsed.groups) for name, parsed in named.items()]


def _from_folders(videos: Mapping[str, Path]) -> list[Clip]:
    clips = []
    for name, path in videos.items():
        folders = name.split("/")[:-1]
        if len(folders) > 1 and folders[0].lower() in _SPLITS:
            clips.append(Clip(name, path, folders[1], {"split": _SPLITS[folders[0].lower()]}))
        elif folders:
            clips.append(Clip(name, path, folders[0]))
    return clips


def _one_spelling(clips: Sequence[Clip]) -> list[Clip]:
    """Composes accents, which macOS stores apart in folder names, and refuses classes that differ only in case."""
    clips = [replace(clip, label=unicodedata.normalize("NFC", clip.label)) for clip in clips]
    first: dict[str, Clip] = {}
    for clip in clips:
        if (other := first.setdefault(clip.label.casefold(), clip)).label != clip.label:
            raise ActlineError(f"{other.name} is '{other.label}' and {clip.name} is '{clip.label}'. Spell them alike.")
    return clips


def _rename(clips: Sequence[Clip], labels: Mapping[str, str]) -> list[Clip]:
    kept = [replace(clip, label=labels[clip.label]) for clip in clips if clip.label in labels]
    others = Counter(clip.label for clip in clips if clip.label not in labels)
    if not kept:
        raise ActlineError(
            f"None of the classes {listing(others)} has a correspondence. Give them in --correspondences."
        )
    if others:
        log.warning("%d clips of classes without a correspondence are left out: %s.", others.total(), listing(others))
    return kept
