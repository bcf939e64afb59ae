"""Videos, features and live sources to timelines."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from pydantic import Field

from actline.api.models import as_segmenter
from actline.core.errors import ActlineError, noting, raise_any
from actline.core.files import PathLike, refuse_existing, refuse_foreign, write_result
from actline.core.keywords import LiveKeywords, PredictKeywords
from actline.core.names import FEATURE_SUFFIXES, OVERLAY_SUFFIX, VIDEO_SUFFIXES, named_inputs
from actline.core.settings import Settings, takes
from actline.core.timeline import BACKGROUND, Segment, Timeline
from actline.core.workers import Workers, run_jobs
from actline.encoders.extraction import sharing_for
from actline.formats.catalogue import Format, writer_for
from actline.formats.options import OutputOptions
from actline.formats.writing import plan_file
from actline.report import write_report, write_timeline_png
from actline.report.page import ReportOptions
from actline.report.summary import summary_table
from actline.training.card import read_card
from actline.training.options import DeviceOptions
from actline.video import probe

if TYPE_CHECKING:
    from actline.segmentation.segmenter import Segmenter


class PredictOptions(Settings):
    """What else is written."""

    output: OutputOptions
    reporting: ReportOptions
    summary: Path | None = None
    """Also write a table of each action's count, total and mean duration to this file."""
    png: bool = False
    """Also draw each timeline, as <name>.png."""
    overlay: bool = False
    """Also write a copy of each video with its timeline drawn on it, as <name>.actions.mp4."""
    where: DeviceOptions
    pool: Workers


class LiveOptions(Settings):
    """With --live."""

    reconnect: float = Field(30, ge=0)
    """How many seconds to try for a source that has stalled or gone, before failing."""
    output: OutputOptions
    where: DeviceOptions


@takes(PredictOptions)
def predict(
    model: "PathLike | Segmenter",
    inputs: PathLike | Iterable[PathLike],
    out: PathLike | None = None,
    **settings: Unpack[PredictKeywords],
) -> list[Timeline]:
    """Turns videos or features into timelines.

    Args:
        model: A model folder. In Python, also a loaded model.
        inputs: Videos, feature files, and folders of them.
        out: The folder for the timelines, one file a video.

    Raises:
        Problems: After all the other inputs are done, if any could not be.
    """
    options = PredictOptions.of(settings)
    if out is None and (options.png or options.overlay):
        raise ActlineError("Say where the drawings go with --out DIR.")
    options.reporting.check()
    if isinstance(model, str | os.PathLike):
        labels = read_card(model, "segmenter").get("labels", [])
        model = Path(model).resolve()
    else:
        labels = model.labels
    jobs = {name: (name, path) for name, path in named_inputs(inputs, VIDEO_SUFFIXES | FEATURE_SUFFIXES).items()}
    writer = writer_for("", options.output.format or "csv")
    work = _Predictor(model, None if out is None else Path(out).resolve(), writer, options)
    videos = (path for _, path in jobs.values() if path.suffix.lower() not in FEATURE_SUFFIXES)
    sharing = sharing_for(videos, options.where.device) if isinstance(model, Path) else None
    timelines: list[Timeline] = []
    problems: list[str] = []
    with noting(problems):
        timelines.extend(timeline for _, timeline in run_jobs(work, jobs, "Predicting", options.pool, sharing))
    if options.reporting.report and timelines:
        write_report(options.reporting.report, timelines, labels=labels)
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
    for segment in Monitor(segmenter).watch(str(source), options.reconnect):
        if path:
            kept.append(segment)
            _write(Timeline(kept, name), path, writer, options.output.fps or segmenter.rate, overwrite=True)
        yield segment


def _write(timeline: Timeline, path: Path, writer: Format, fps: float | None, *, overwrite: bool) -> None:
    """Writes a prediction, leaving alone a file that somebody may have corrected."""
    if writer.sparse:  # but an empty file would say that a person saw nothing happen
        timeline = timeline.where(lambda segment: segment.label != BACKGROUND) or timeline
    file = plan_file(timeline, path, writer, fps)
    file.check(overwrite=overwrite)
    file.write(named=False)


@dataclass
class _Predictor:
    """Loads its model where it first runs, so that workers are sent only a path."""

    model: "Path | Segmenter"
    out: Path | None
    writer: Format
    options: PredictOptions

    @cached_property
    def segmenter(self) -> "Segmenter":
        return as_segmenter(self.model, self.options.where.device)

    def __call__(self, job: tuple[str, Path]) -> Timeline:
        name, source = job
        options = self.options
        is_video = source.suffix.lower() not in FEATURE_SUFFIXES
        if options.overlay and not is_video:
            raise ActlineError(f"{source} is not a video, so nothing can be drawn on it. Leave --overlay out.")
        timeline = replace(self.segmenter.predict(source, fps=options.output.fps), video=name)
        if self.out is None:
            return timeline
        fps = options.output.fps or (
            probe(source).fps if is_video and self.writer.counts_frames else self.segmenter.rate
        )
        # With the video's whole path, ELAN opens it beside the tiers.
        linked = replace(timeline, video=source.as_posix()) if is_video and self.writer.module == "elan" else timeline
        path = self.out / f"{name}{self.writer.suffix}"
        _write(linked, path, self.writer, fps, overwrite=options.output.replacing.overwrite)
        if options.png:
            refuse_foreign(picture := self.out / f"{name}.png")
            write_timeline_png(picture, timeline, None, labels=self.segmenter.labels)
        if options.overlay:
            from actline.report.overlay import write_overlay

            refuse_foreign(copy := self.out / f"{name}{OVERLAY_SUFFIX}")
            write_overlay(source, timeline, copy)
        return timeline
