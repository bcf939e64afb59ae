"""Videos, features and live sources to timelines."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from pydantic import Field

from actline.api.models import as_segmenter
from actline.core.errors import ActlineError, noting, raise_any
from actline.core.files import PathLike, refuse_existing, refuse_foreign, write_result
from actline.core.keywords import LiveKeywords, PredictKeywords
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.names import FEATURE_SUFFIXES, OVERLAY_SUFFIX, VIDEO_SUFFIXES, is_video
from actline.core.settings import Settings, takes
from actline.core.timeline import Segment, Timeline
from actline.core.workers import Workers, run_jobs
from actline.data.inputs import named_recordings
from actline.data.labels import find_labels
from actline.data.matching import match
from actline.encoders.extraction import sharing_for
from actline.formats import read_annotations
from actline.formats.catalogue import Format, writer_for
from actline.formats.options import OutputOptions
from actline.formats.poses.finding import is_pose_file
from actline.formats.writing import plan_file
from actline.pose.people import Followed, follow_everybody
from actline.report import write_report, write_timeline_png
from actline.report.page import ReportOptions
from actline.report.summary import summary_table
from actline.segmentation.heads import EACH, Head
from actline.segmentation.inputs import Inputs
from actline.segmentation.tuning import Tuning
from actline.training.card import read_card
from actline.training.options import DeviceOptions
from actline.video import on_video_clock, probe

if TYPE_CHECKING:
    from actline.segmentation.segmenter import Segmenter


class PredictOptions(Settings):
    """What else is written."""

    people: Literal["main", "all"] = "main"
    """With all, follow each person in a video and give each a timeline. It needs the pose extra."""
    output: OutputOptions
    reporting: ReportOptions
    summary: Path | None = None
    """Also write a table of each action's count, total and mean duration to this file."""
    png: bool = False
    """Also draw each timeline, as <name>.png."""
    truth: Path | None = None
    """Labels to draw above the prediction, in --png and --report."""
    overlay: bool = False
    """Also write a copy of each video with its timeline drawn on it, as <name>.actions.mp4."""
    tuning: Tuning
    where: DeviceOptions
    pool: Workers


class LiveOptions(Settings):
    """With --live."""

    reconnect: float = Field(30, ge=0)
    """How many seconds to try for a source that has stalled or gone, before failing."""
    output: OutputOptions
    tuning: Tuning
    where: DeviceOptions


@takes(PredictOptions)
def predict(
    model: "PathLike | Segmenter",
    inputs: PathLike | Iterable[PathLike],
    out: PathLike | None = None,
    **settings: Unpack[PredictKeywords],
) -> list[Timeline]:
    """Turns videos, poses or features into timelines.

    Args:
        model: A model folder. In Python, also a loaded model.
        inputs: Videos, pose files, feature files, and folders of them.
        out: The folder for the timelines, one file a video.

    Raises:
        Problems: After all the other inputs are done, if any could not be.
    """
    options = PredictOptions.of(settings)
    if out is None and (options.png or options.overlay):
        raise ActlineError("Say where the drawings go with --out DIR.")
    options.reporting.check()
    if isinstance(model, str | os.PathLike):
        card = read_card(model, "segmenter")
        labels, reads_poses = card.get("labels", []), bool(card.get("skeleton"))
        model = Path(model).resolve()
    else:
        labels, reads_poses = model.labels, bool(model.inputs.skeleton)
    options.tuning.rules(labels, 1)
    recordings = named_recordings(inputs, VIDEO_SUFFIXES | FEATURE_SUFFIXES, as_poses=reads_poses)
    jobs = {name: (name, path) for name, path in recordings.items()}
    writer = writer_for("", options.output.format or "csv")
    truths = _truths(recordings, options)
    work = _Predictor(model, None if out is None else Path(out).resolve(), writer, truths, options)
    sharing = (
        sharing_for(filter(is_video, recordings.values()), options.where.device) if isinstance(model, Path) else None
    )
    timelines: list[Timeline] = []
    problems: list[str] = []
    with noting(problems):
        timelines.extend(timeline for _, timeline in run_jobs(work, jobs, "Predicting", options.pool, sharing))
    if options.reporting.report and timelines:
        followed = {t.video: _followed(recordings[t.video], options) for t in timelines if not reads_poses}
        portraits = {(video, one.name): one.portrait for video, people in followed.items() for one in people}
        shown = [truths.get(t.video, Timeline([Segment(0, t.extent, UNLABELLED)], unit=t.unit)) for t in timelines]
        write_report(
            options.reporting.report,
            timelines,
            shown if options.truth else None,
            labels=labels,
            portraits=portraits,
            failures=problems,
        )
    if options.summary and timelines:
        table = summary_table(timelines, options.summary.suffix)
        write_result(options.summary, table, overwrite=options.output.replacing.overwrite)
    raise_any(problems)
    return timelines


@takes(LiveOptions)
def predict_live(
    model: "PathLike | Segmenter", source: PathLike, out: PathLike | None = None, **settings: Unpack[LiveKeywords]
) -> Iterator[Segment]:
    """Yields each segment when it has ended, until a file ends or Ctrl-C is pressed.

    A source that stalls or breaks off is opened again. The time in between is a segment labelled `unlabelled`.

    Args:
        model: A causal model, or its folder.
        source: A camera's number, `video=NAME` on Windows, a stream's address, or a file.
        out: A folder in which to keep the timeline so far, under a file's name or as `live`.

    Raises:
        ActlineError: After the last segment, if the source does not come back.
    """
    from actline.segmentation.monitor import Monitor

    options = LiveOptions.of(settings)
    segmenter = as_segmenter(model, options.where.device)
    name = Path(source).stem if Path(source).is_file() else "live"
    writer = writer_for("", options.output.format or "csv")
    path = None if out is None else Path(out, name + writer.suffix)
    if path:
        refuse_existing(path, overwrite=options.output.replacing.overwrite)
    kept: list[Segment] = []
    for segment in Monitor(segmenter, options.tuning).watch(str(source), options.reconnect):
        if path:
            kept.append(segment)
            _write(
                Timeline(kept, name),
                path,
                writer,
                options.output.fps or segmenter.rate,
                segmenter.heads,
                overwrite=True,
            )
        yield segment


def _truths(recordings: Mapping[str, Path], options: PredictOptions) -> dict[str, Timeline]:
    """Returns the labels to draw, by the recordings' names."""
    if not options.truth:
        return {}
    source = find_labels(options.truth) or options.truth
    problems: list[str] = []
    found, _ = match(read_annotations(source, fps=options.output.fps), recordings, source, problems)
    raise_any(problems or ([] if found else [f"{source} labels none of the inputs. Check the names in it."]))
    return {
        name: on_video_clock(truth, recordings[name]) if is_video(recordings[name]) else truth
        for name, truth in found.items()
    }


def _followed(source: Path, options: PredictOptions) -> list[Followed]:
    return follow_everybody(source) if options.people == "all" else []


def _write(
    timeline: Timeline, path: Path, writer: Format, fps: float | None, heads: Sequence[Head], *, overwrite: bool
) -> None:
    """Writes a prediction, leaving alone a file that somebody may have corrected."""
    if writer.sparse:  # but an empty file would say that a person saw nothing happen
        timeline = timeline.where(lambda segment: segment.label != BACKGROUND) or timeline
    owners = {head.subject: timeline.subjects if head.subject == EACH else [head.subject] for head in heads}
    actions = (
        Segment(0, 0, label, h.track, subject=who) for h in heads for who in owners[h.subject] for label in h.labels
    )
    file = plan_file(timeline, path, writer, fps, actions)
    file.check(overwrite=overwrite)
    file.write(named=False)


@dataclass
class _Predictor:
    """Loads its model where it first runs, so that workers are sent only a path."""

    model: "Path | Segmenter"
    out: Path | None
    writer: Format
    truths: Mapping[str, Timeline]
    options: PredictOptions

    @cached_property
    def segmenter(self) -> "Segmenter":
        segmenter = as_segmenter(self.model, self.options.where.device)
        segmenter.inputs = self.inputs if isinstance(self.model, Path) else segmenter.inputs
        return segmenter

    @property
    def labels(self) -> set[str]:
        return {*self.segmenter.labels, *(label for truth in self.truths.values() for label in truth.labels)}

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs.of(str(self.model), read_card(str(self.model), "segmenter"), self.options.where.device)

    def __call__(self, job: tuple[str, Path]) -> Timeline:
        name, source = job
        options = self.options
        has_pictures = source.suffix.lower() not in FEATURE_SUFFIXES and not is_pose_file(source)
        if options.overlay and not has_pictures:
            raise ActlineError(f"{source} is not a video, so nothing can be drawn on it. Leave --overlay out.")
        if (
            isinstance(self.model, Path)
            and "segmenter" not in vars(self)
            and is_video(source)
            and options.people == "main"
        ):
            # Decoding starts at once, and PyTorch loads meanwhile.
            self.inputs.file_for(source)
        tuning = options.tuning.given()
        timeline = replace(
            self.segmenter.predict(source, fps=options.output.fps, people=options.people, **tuning), video=name
        )
        if self.out is None:
            return timeline
        fps = options.output.fps or (
            probe(source).fps
            if has_pictures and self.writer.counts_frames
            else self.segmenter.inputs.fps or self.segmenter.rate
        )
        # With the video's whole path, ELAN opens it beside the tiers.
        linked = (
            replace(timeline, video=source.as_posix()) if has_pictures and self.writer.module == "elan" else timeline
        )
        path = self.out / f"{name}{self.writer.suffix}"
        _write(linked, path, self.writer, fps, self.segmenter.heads, overwrite=options.output.replacing.overwrite)
        if options.png:
            refuse_foreign(picture := self.out / f"{name}.png")
            write_timeline_png(picture, timeline, self.truths.get(name), labels=self.labels)
        if options.overlay:
            from actline.report.overlay import write_overlay

            refuse_foreign(copy := self.out / f"{name}{OVERLAY_SUFFIX}")
            people = [] if self.segmenter.inputs.skeleton else _followed(source, options)
            write_overlay(source, timeline, copy, labels=self.labels, people=people)
        return timeline
