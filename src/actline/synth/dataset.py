"""Rendering a data set from a table of motions."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from actline.core.cache import file_digest
from actline.core.errors import ActlineError
from actline.core.files import PathLike, find_files, keep_copy, refuse_existing, refuse_foreign, write_bytes, write_text
from actline.core.keywords import SynthKeywords
from actline.core.progress import with_progress
from actline.core.settings import takes
from actline.core.workers import side_by_side
from actline.formats.tables.writing import table_bytes
from actline.synth.film import Shot, film
from actline.synth.home import Home
from actline.synth.joints import read_joint_names
from actline.synth.library import Span, read_spans, read_takes
from actline.synth.life import Piece, Repertoire
from actline.synth.preview import preview
from actline.synth.script import clip, lived, seeded, staged, takes_in_turn
from actline.synth.settings import SynthSettings

_MANIFEST, _LABELS, _FORMAT = "synth.json", "labels.csv", 1
# Raised when the same settings give other videos, so that a job is never finished by another renderer.
_RENDERER = 3
# Starting the workers takes about as long as rendering this many seconds of video.
_WORTH_WORKERS_S = 30

_Spans = Mapping[str, Sequence[Span]]
_Row = tuple[object, ...]


@dataclass(frozen=True)
class Synthesised:
    """A folder of synthetic video: how many videos it has, how many of them are new, and their labels."""

    folder: Path
    videos: int
    rendered: int
    labels: list[str]


@dataclass(frozen=True)
class _Clip:
    name: str
    rng: np.random.Generator
    span: Span
    number: int

    def stage(self, settings: SynthSettings) -> tuple[list[Shot] | Home, list[_Row]]:
        span = self.span
        return clip(span, self.number, settings, self.rng), [(span.label, span.performer, span.take)]


@dataclass(frozen=True)
class _Recording:
    name: str
    rng: np.random.Generator
    shots: list[list[Piece]]

    def stage(self, settings: SynthSettings) -> tuple[list[Shot] | Home, list[_Row]]:
        shots, timeline = staged(self.shots, settings, self.rng)
        return shots, [(segment.start, segment.end, segment.label) for segment in timeline]


@takes(SynthSettings)
def synthesise(motions: PathLike, out: PathLike, **settings: Unpack[SynthKeywords]) -> Synthesised:
    """Renders labelled clips or recordings, with their poses, from motion capture. Finished videos are kept.

    Args:
        motions: A table of BVH or AMC files: file, label, and optionally skeleton, start_s, end_s, performer, fps.
            For a preview, also a BVH file or a folder of them.
        out: The folder for the videos, poses/ and labels.csv.
    """
    chosen = SynthSettings.of(settings)
    folder = Path(out)
    if chosen.preview:
        return _previews(Path(motions), folder, chosen)
    if (folder / _LABELS).resolve() == Path(motions).resolve():
        raise ActlineError(f"The videos' labels would replace {motions}. Give another folder as --out.")
    spans: dict[str, list[Span]] = defaultdict(list)
    for span in sorted(
        read_spans(Path(motions), read_joint_names(chosen.joints), chosen.encoding), key=lambda span: span.label
    ):
        spans[span.label].append(span)
    videos: Iterator[_Clip | _Recording]
    if chosen.recordings:
        names = [f"recording_{number:04}" for number in range(chosen.recordings)]
        header = ["video", "start", "end", "label"]
        videos = _recordings(names, spans, chosen)
    else:
        names = [f"{stem}_{number:04}" for stem in _stems(spans) for number in range(chosen.per_class)]
        header = ["video", "label", "performer", "take"]
        videos = _clips(names, spans, chosen)
    recipe = _recipe(spans, chosen)
    _claim(folder, recipe, names, overwrite=chosen.replacing.overwrite)
    missing = {name for name in names if not _is_finished(folder, name)}
    has_labels = (folder / _LABELS).exists()
    due = missing if has_labels else set(names)
    workers = chosen.workers or (None if len(missing) * chosen.duration_s > _WORTH_WORKERS_S else 1)
    jobs = (video for video in videos if video.name in due) if due else ()
    rendered = side_by_side(partial(_render, folder, chosen), jobs, "processes", workers)
    rows = [row for own in with_progress(rendered, "Rendering", len(due)) for row in own]
    if not has_labels:
        table = table_bytes(header, rows, ".csv")
        _write_manifest(folder, recipe, names, labels=hashlib.sha256(table).hexdigest())
        write_bytes(folder / _LABELS, table)
    return Synthesised(folder, len(names), len(missing), list(spans))


def _previews(source: Path, folder: Path, settings: SynthSettings) -> Synthesised:
    takes = read_takes(source, read_joint_names(settings.joints), settings.encoding)
    if not takes:
        raise ActlineError(f"{source} holds no take. Give a BVH file, a folder of them, or a table of motions.")
    stems = _stems(str(Path(name).with_suffix("")) for name in takes)
    files = [(folder / f"{stem}.mp4", folder / f"{stem}.png") for stem in stems]
    for path in (path for pair in files for path in pair):
        refuse_existing(path, overwrite=settings.replacing.overwrite)
    for take, pair in with_progress(zip(takes.values(), files, strict=True), "Rendering", len(files)):
        preview(*take, *pair)
    labels = sorted({span.label for _, spans in takes.values() for span in spans} - {""})
    return Synthesised(folder, len(takes), len(takes), labels)


def _render(folder: Path, settings: SynthSettings, video: _Clip | _Recording) -> list[_Row]:
    """Films a video unless that is done, and returns its rows of the table of labels."""
    shots, rows = video.stage(settings)
    if not _is_finished(folder, video.name):
        film(shots, video.rng, *_files(folder, video.name), size=(settings.width, settings.height), fps=settings.fps)
    return [(f"{video.name}.mp4", *row) for row in rows]


def _clips(names: Sequence[str], spans: _Spans, settings: SynthSettings) -> Iterator[_Clip]:
    unused = iter(names)
    for label, of_label in spans.items():
        turns = takes_in_turn(of_label, seeded(settings.seed, label))
        for number in range(settings.per_class):
            yield _Clip(next(unused), seeded(settings.seed, label, number), next(turns), number)


def _recordings(names: Sequence[str], spans: _Spans, settings: SynthSettings) -> Iterator[_Recording]:
    repertoire = Repertoire(spans)
    for name in names:
        rng = seeded(settings.seed, name)
        yield _Recording(name, rng, lived(repertoire, settings, rng))


def _stems(names: Iterable[str]) -> list[str]:
    """Returns a stem for each name's files that any file system takes and tells from the others."""
    stems: list[str] = []
    for name in names:
        stem = re.sub(r"\W+", "-", name.casefold()).strip("-")[:40] or "clip"
        while stem in stems:
            stem += "-x"
        stems.append(stem)
    return stems


def _is_finished(folder: Path, name: str) -> bool:
    return all(path.exists() for path in _files(folder, name))


def _files(folder: Path, name: str) -> tuple[Path, Path]:
    return folder / f"{name}.mp4", folder / "poses" / f"{name}.json"


def _recipe(spans: _Spans, settings: SynthSettings) -> dict[str, Any]:
    """Returns everything that decides what a video of a given name shows."""
    digest = hashlib.sha256()
    for span in (span for of_label in spans.values() for span in of_label):
        digest.update(json.dumps([span.label, span.performer, span.take]).encode() + span.motion.tobytes())
    shared = settings.model_dump(include={"width", "height", "fps", "mirror", "seed", "home"})
    return {**shared, "renderer": _RENDERER, "seconds": settings.duration_s, "motions": digest.hexdigest()}


def _claim(folder: Path, recipe: dict[str, Any], names: list[str], *, overwrite: bool) -> None:
    """Checks that the folder is new or holds part of the same job, or clears what another job rendered there."""
    manifest = folder / _MANIFEST
    if folder.is_file():
        raise ActlineError(f"{folder} is a file. Give a folder as --out.")
    try:
        before = json.loads(manifest.read_bytes()) if manifest.exists() else {"recipe": {}, "videos": []}
        changed = [key for key in recipe if before["recipe"].get(key) != recipe[key]]
        earlier = {Path(name).name for name in before["videos"]}
    except (ValueError, LookupError, TypeError) as error:
        raise ActlineError(f"{manifest} is damaged. Delete the folder, or choose another.") from error
    for path in (path for name in set(names) - earlier for path in _files(folder, name)):
        refuse_foreign(path, lambda _: False)
    if changed or earlier != set(names):
        refuse_foreign(folder / _LABELS, lambda path: earlier and before.get("labels") in (None, file_digest(path)))
    if changed or earlier - set(names):
        if not overwrite and find_files(folder):
            fault = f"videos made with other {', '.join(changed or ['counts'])}" if earlier else "other files"
            raise ActlineError(f"{folder} already holds {fault}. Choose another folder, or pass --overwrite.")
        for name in earlier if changed else earlier - set(names):
            for path in _files(folder, name):
                path.unlink(missing_ok=True)
    if changed or earlier != set(names):
        if (folder / _LABELS).exists() and "labels" not in before:
            keep_copy(folder / _LABELS)
        (folder / _LABELS).unlink(missing_ok=True)
        _write_manifest(folder, recipe, names, labels="")


def _write_manifest(folder: Path, recipe: dict[str, Any], names: list[str], *, labels: str) -> None:
    """Records the job. `labels` is the digest of its table of labels, by which one that was edited is known."""
    manifest = {"format": _FORMAT, "recipe": recipe, "videos": names, "labels": labels}
    write_text(folder / _MANIFEST, json.dumps(manifest, indent=1) + "\n")
