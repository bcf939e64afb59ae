"""Videos or features to timeline files."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from actline.errors import ActlineError, Problems
from actline.files import PathLike, refuse_foreign
from actline.formats.writing import plan_file, writer_for
from actline.names import FEATURE_SUFFIXES, OVERLAY_SUFFIX, VIDEO_SUFFIXES, named_inputs
from actline.segmentation.segmenter import Segmenter
from actline.timeline import BACKGROUND, Timeline
from actline.training.card import read_card
from actline.video import probe
from actline.workflows.options import PredictOptions
from actline.workflows.workers import run_jobs

# In these formats a gap says "nothing here" better than a segment called background does.
_WITHOUT_BACKGROUND = ("elan", "subtitles", "label_studio")
_COUNTING_FRAMES = ("frames", "label_studio")


def predict(
    model: PathLike,
    inputs: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    report: PathLike | None = None,
    summary: PathLike | None = None,
    **settings: Any,
) -> list[Timeline]:
    """Writes a timeline file for each input, and returns the timelines.

    Args:
        model: A model folder.
        inputs: Videos, feature files, and folders of them.
        out: The folder to write in. A file that is there and differs is replaced only with `overwrite=True`.
        report: Also write an HTML report to this file.
        summary: Also write each action's count, total and mean duration, for each video, to this table.
        **settings: Any flag of `actline predict`, such as `format="elan"`.

    Raises:
        Problems: After all the other inputs are done, if any could not be.
    """
    options = PredictOptions.of(settings)
    labels = read_card(model, "segmenter").get("labels", [])
    files = named_inputs(inputs, VIDEO_SUFFIXES | FEATURE_SUFFIXES)
    jobs = {name: (name, path) for name, path in files.items()}
    work = _Predictor(Path(model).resolve(), Path(out).resolve(), options)
    timelines, failure = [], None
    try:
        for _, timeline in run_jobs(work, jobs, "Predicting", options):
            timelines.append(timeline)
    except Problems as error:
        failure = error
    if report and timelines:
        from actline.report import write_report

        write_report(report, timelines, labels=labels)
    if summary and timelines:
        from actline.report.summary import write_summary

        write_summary(summary, timelines, overwrite=options.overwrite)
    if failure:
        raise failure
    return timelines


def write_timeline(timeline: Timeline, path: Path, format: str, fps: float | None, *, overwrite: bool) -> None:
    """Writes a prediction, leaving alone a file that somebody may have corrected."""
    # An empty file would say that a person saw nothing happen.
    if writer_for(path, format).module in _WITHOUT_BACKGROUND:
        timeline = timeline.where(lambda segment: segment.label != BACKGROUND) or timeline
    file = plan_file(timeline, path, format, fps=fps)
    file.check(overwrite=overwrite)
    file.write(named=False)


class _Predictor:
    """Loads its model where it first runs, so that workers are sent only a path."""

    def __init__(self, model: Path, out: Path, options: PredictOptions) -> None:
        self.model, self.out, self.options = model, out, options
        self.writer = writer_for(out, options.format)

    @cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter.load(self.model, device=self.options.device)

    def __call__(self, job: tuple[str, Path]) -> Timeline:
        (name, source), options = job, self.options
        is_video = source.suffix.lower() not in FEATURE_SUFFIXES
        if options.overlay and not is_video:
            raise ActlineError(f"{source} is not a video, so nothing can be drawn on it. Leave --overlay out.")
        picture, overlay = self.out / f"{name}.png", self.out / f"{name}{OVERLAY_SUFFIX}"
        for drawing in [picture] * options.png + [overlay] * options.overlay:
            refuse_foreign(drawing)
        timeline = replace(self.segmenter.predict(source, fps=options.fps), video=name)
        counts_own_frames = is_video and self.writer.module in _COUNTING_FRAMES
        fps = options.fps or (probe(source).fps if counts_own_frames else self.segmenter.rate)
        # With the video's whole path, ELAN opens it beside the tiers.
        linked = replace(timeline, video=source.as_posix()) if is_video and self.writer.module == "elan" else timeline
        write_timeline(
            linked, self.out / f"{name}{self.writer.suffix}", options.format, fps, overwrite=options.overwrite
        )
        if options.png:
            from actline.report import write_timeline_png

            write_timeline_png(picture, timeline, None, labels=self.segmenter.labels)
        if options.overlay:
            from actline.report.overlay import write_overlay

            write_overlay(source, timeline, overlay)
        return timeline
