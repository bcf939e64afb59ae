"""The review as one download: its labels in any format or written into the user's own files, and their summary."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from actline.core.errors import ActlineError
from actline.core.files import find_files
from actline.core.labels import UNLABELLED
from actline.core.names import NameIndex, safe_name, video_name
from actline.core.timeline import NOT_LOOKED_AT, Segment, Timeline
from actline.formats import WRITERS
from actline.formats.annotations.boris_edits import patch_boris
from actline.formats.annotations.elan_edits import patch_elan
from actline.formats.annotations.frames import guess_mark
from actline.formats.catalogue import Format, writer_for
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.writing import table_bytes
from actline.formats.writing import plan_file
from actline.metrics.summary import summarise_timelines
from actline.review.edits import is_unknown
from actline.review.inputs import Given
from actline.review.jobs import noticing
from actline.review.lanes import from_lanes
from actline.review.media import facts
from actline.review.store import Store

OWN = "own"
_PATCHERS = {".eaf": patch_elan, ".boris": patch_boris, ".boris.gz": patch_boris}


class Exporter:
    """Gives what the page shows. Time that nobody has reviewed stays marked so."""

    def __init__(self, store: Store, given: Given, reading: ReadOptions) -> None:
        self._store = store
        self._given = given
        self._reading = reading
        source = given.source
        files = [] if source is None else find_files(source) if source.is_dir() else [source]
        self._own_files = [file for file in files if _patcher(file) and not reading.modifiers]

    def formats(self) -> list[dict[str, str]]:
        own = [{"name": OWN, "title": f"{self._given.source and self._given.source.name}, with your edits"}]
        return own * bool(self._own_files) + [
            {"name": name, "title": f"{name} ({w.suffix})"} for name, w in WRITERS.items()
        ]

    def archive(self, format: str, *, with_guesses: bool) -> bytes:
        """Returns a ZIP file."""
        timelines = {name: self._timeline(name, with_guesses=with_guesses) for name in self._store.summaries}
        summary = summarise_timelines(list(timelines.values()))
        files = dict(self._patched(timelines) if format == OWN else self._written(timelines, writer_for("", format)))
        for name, table in (("summary.csv", summary.table), ("transitions.csv", summary.transitions)):
            files[name] = table_bytes(table.header, table.rows(), ".csv")
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return content.getvalue()

    def _timeline(self, name: str, *, with_guesses: bool) -> Timeline:
        try:
            timeline = self._store.read(name)[0]
        except ActlineError:  # the labels of a video that is gone or damaged still count
            stored = self._store.stored(name)
            timeline = Timeline([NOT_LOOKED_AT]) if stored is None else stored
        unseen = (
            replace(s, label=UNLABELLED, confidence=None, source="")
            for s in timeline
            if s.is_guess and (is_unknown(s) or not with_guesses)
        )
        kept = (s for s in timeline if not s.is_guess or (with_guesses and not is_unknown(s)))
        video = self._given.names.get(name) or self._store.recordings.file_name(name)
        return replace(from_lanes(timeline.having([*kept, *_joined(unseen)])), video=video)

    def _written(self, timelines: Mapping[str, Timeline], writer: Format) -> Iterator[tuple[str, bytes]]:
        if writer.many:
            fps = self._reading.fps if writer.counts_frames else None
            others = [t for t in self._given.others if t.unit == "seconds"]
            yield (
                f"labels{writer.suffix}",
                plan_file([*timelines.values(), *others], Path(f"labels{writer.suffix}"), writer, fps).content,
            )
            if rest := [t for t in self._given.others if t.unit != "seconds"]:
                yield "other-videos.csv", plan_file(rest, Path("other-videos.csv"), WRITERS["csv"], None).content
            return
        recordings = self._store.recordings
        actions = {(s.subject, s.track, s.label): s for own in timelines.values() for s in own}.values()
        unreviewed = {safe_name(video_name(timeline.video)): timeline for timeline in self._given.others}
        for name, timeline in (unreviewed | dict(timelines)).items():
            fps = self._reading.fps
            if name in timelines and not recordings.are_poses:
                with suppress(ActlineError, OSError):
                    fps = fps or facts(recordings.files[name]).fps
                timeline = (
                    replace(timeline, video=recordings.files[name].absolute().as_posix())
                    if writer.module == "elan"
                    else timeline
                )
            timeline = timeline.as_truth() if writer.by_frame and timeline.is_watched else timeline
            file = plan_file(timeline, Path("labels", name + writer.suffix), writer, fps, actions)
            yield file.path.as_posix(), file.content
            if file.marked:
                yield (
                    guess_mark(file.path).as_posix(),
                    b"This is a model's prediction. Delete this file to accept it.\n",
                )

    def _patched(self, timelines: Mapping[str, Timeline]) -> Iterator[tuple[str, bytes]]:
        """Only a person's labels go into their files. A video that those lack gets a table beside them."""
        source = self._given.source or Path()
        edited = {
            name: timeline.where(lambda s: s.is_known) for name, timeline in timelines.items() if timeline.is_watched
        }
        index = NameIndex(edited)
        names = {video_name(video): name for name, video in self._given.names.items() if name in edited}
        patched = set()
        for file in self._own_files:

            def edits_of(video: str, file: Path = file) -> Timeline | None:
                name = names.get(video_name(video)) or index.find(video or file.stem)
                patched.add(name)
                return edited.get(name or "")

            notices: list[str] = []
            with noticing(notices):
                name = file.relative_to(source).as_posix() if source.is_dir() else file.name
                yield name, _PATCHERS[_patcher(file)](AnnotationFile(file, self._reading.encoding), edits_of)
            if notices:
                yield f"{name}.notes.txt", "\n".join(notices).encode()
        if rest := [timelines[name] for name in edited if name not in patched]:
            yield "other-videos.csv", plan_file(rest, Path("other-videos.csv"), WRITERS["csv"], None).content


def _patcher(file: Path) -> str:
    return next((suffix for suffix in _PATCHERS if file.name.lower().endswith(suffix)), "")


def _joined(marks: Iterable[Segment]) -> list[Segment]:
    joined: list[Segment] = []
    for mark in sorted(marks, key=lambda mark: (mark.track, mark.start)):
        if joined and joined[-1].track == mark.track and mark.start <= joined[-1].end:
            joined[-1] = replace(joined[-1], end=max(mark.end, joined[-1].end))
        else:
            joined.append(mark)
    return joined
