"""What is written of predicted timelines: their files, pictures, overlays, a report and a summary."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from actline.core.errors import ActlineError, raise_any
from actline.core.files import PathLike, refuse_foreign, write_result
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.names import OVERLAY_SUFFIX, is_video
from actline.core.settings import Settings
from actline.core.timeline import Segment, Timeline
from actline.data.labels import find_labels
from actline.data.matching import match
from actline.formats import read_annotations
from actline.formats.catalogue import Format, writer_for
from actline.formats.options import OutputOptions
from actline.formats.writing import plan_file
from actline.pose.people import Followed
from actline.report import write_report, write_timeline_png
from actline.report.page import ReportOptions
from actline.report.summary import summary_table
from actline.segmentation.heads import EACH, Head
from actline.video import on_video_clock, probe


class ResultOptions(Settings):
    """What else is written."""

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


@dataclass(frozen=True)
class Outputs:
    """Writes into the folder `out`, if there is one. `truths` are the labels to draw, by the recordings' names."""

    out: Path | None
    writer: Format
    labels: Collection[str]
    truths: Mapping[str, Timeline]
    options: ResultOptions

    @classmethod
    def of(
        cls, out: PathLike | None, recordings: Mapping[str, Path], labels: Iterable[str], options: ResultOptions
    ) -> "Outputs":
        """Refuses, before any work, what could not be written."""
        if out is None and (options.png or options.overlay):
            raise ActlineError("Say where the drawings go with --out DIR.")
        options.reporting.check()
        writer = writer_for("", options.output.format or "csv")
        return cls(
            None if out is None else Path(out).resolve(), writer, list(labels), _truths(recordings, options), options
        )

    def write_one(
        self,
        timeline: Timeline,
        source: Path,
        heads: Sequence[Head],
        rate: float | None,
        people: Sequence[Followed] = (),
    ) -> None:
        """Writes one recording's files. `rate` is its frames a second, if it is no video."""
        if self.out is None:
            return
        name, options = timeline.video, self.options
        fps = options.output.fps or (probe(source).fps if is_video(source) and self.writer.counts_frames else rate)
        # With the video's whole path, ELAN opens it beside the tiers.
        is_linked = is_video(source) and self.writer.module == "elan"
        linked = replace(timeline, video=source.as_posix()) if is_linked else timeline
        path = self.out / f"{name}{self.writer.suffix}"
        write_prediction(linked, path, self.writer, fps, heads, overwrite=options.output.replacing.overwrite)
        labels = {*self.labels, *(label for truth in self.truths.values() for label in truth.labels)}
        if options.png:
            refuse_foreign(picture := self.out / f"{name}.png")
            write_timeline_png(picture, timeline, self.truths.get(name), labels=labels)
        if options.overlay:
            from actline.report.overlay import write_overlay

            refuse_foreign(copy := self.out / f"{name}{OVERLAY_SUFFIX}")
            write_overlay(source, timeline, copy, labels=labels, people=people)

    def write_all(
        self, timelines: Sequence[Timeline], failures: Sequence[str], people: Mapping[str, Sequence[Followed]]
    ) -> None:
        """Writes the report and the summary."""
        options = self.options
        if options.reporting.report and timelines:
            portraits = {(video, one.name): one.portrait for video, own in people.items() for one in own}
            unseen = {t.video: Timeline([Segment(0, t.extent, UNLABELLED)], unit=t.unit) for t in timelines}
            truths = [self.truths.get(video, blank) for video, blank in unseen.items()] if options.truth else None
            write_report(
                options.reporting.report, timelines, truths, labels=self.labels, portraits=portraits, failures=failures
            )
        if options.summary and timelines:
            table = summary_table(timelines, options.summary.suffix)
            write_result(options.summary, table, overwrite=options.output.replacing.overwrite)


def write_prediction(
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


def _truths(recordings: Mapping[str, Path], options: ResultOptions) -> dict[str, Timeline]:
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
