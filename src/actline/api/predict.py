"""Videos, features and live sources to timelines."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from pydantic import Field

from actline.api.models import as_segmenter
from actline.api.outputs import Outputs, ResultOptions, write_prediction
from actline.core.errors import ActlineError, noting, raise_any
from actline.core.files import PathLike, refuse_existing
from actline.core.keywords import LiveKeywords, PredictKeywords
from actline.core.names import FEATURE_SUFFIXES, VIDEO_SUFFIXES, is_video
from actline.core.settings import Settings, takes
from actline.core.timeline import Segment, Timeline
from actline.core.workers import Workers, run_jobs
from actline.data.inputs import named_recordings
from actline.encoders.extraction import sharing_for
from actline.formats.catalogue import writer_for
from actline.formats.options import OutputOptions
from actline.formats.poses.finding import is_pose_file
from actline.pose.people import Followed, follow_everybody
from actline.segmentation.inputs import Inputs
from actline.segmentation.tuning import Tuning
from actline.training.card import find_model, read_card
from actline.training.options import DeviceOptions

if TYPE_CHECKING:
    from actline.segmentation.segmenter import Segmenter


class PredictOptions(Settings):
    """Who is followed."""

    people: Literal["main", "all"] = "main"
    """With all, follow each person in a video and give each a timeline. It needs the pose extra."""
    results: ResultOptions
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
        model: A model folder, or daily-living. In Python, also a loaded model.
        inputs: Videos, pose files, feature files, and folders of them.
        out: The folder for the timelines, one file a video.

    Raises:
        Problems: After all the other inputs are done, if any could not be.
    """
    options = PredictOptions.of(settings)
    if isinstance(model, str | os.PathLike):
        card = read_card(model := find_model(model), "segmenter")
        labels, reads_poses = card.get("labels", []), bool(card.get("skeleton"))
        model = Path(model).resolve()
    else:
        labels, reads_poses = model.labels, bool(model.inputs.skeleton)
    options.tuning.rules(labels, 1)
    recordings = named_recordings(inputs, VIDEO_SUFFIXES | FEATURE_SUFFIXES, as_poses=reads_poses)
    jobs = {name: (name, path) for name, path in recordings.items()}
    outputs = Outputs.of(out, recordings, labels, options.results)
    work = _Predictor(model, outputs, options)
    sharing = (
        sharing_for(filter(is_video, recordings.values()), options.where.device) if isinstance(model, Path) else None
    )
    timelines: list[Timeline] = []
    problems: list[str] = []
    with noting(problems):
        timelines.extend(timeline for _, timeline in run_jobs(work, jobs, "Predicting", options.pool, sharing))
    is_shown = options.results.reporting.report and not reads_poses
    people = {t.video: _followed(recordings[t.video], options) for t in timelines if is_shown}
    outputs.write_all(timelines, problems, people)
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
            write_prediction(
                Timeline(kept, name),
                path,
                writer,
                options.output.fps or segmenter.rate,
                segmenter.heads,
                overwrite=True,
            )
        yield segment


def _followed(source: Path, options: PredictOptions) -> list[Followed]:
    return follow_everybody(source) if options.people == "all" else []


@dataclass
class _Predictor:
    """Loads its model where it first runs, so that workers are sent only a path."""

    model: "Path | Segmenter"
    outputs: Outputs
    options: PredictOptions

    @cached_property
    def segmenter(self) -> "Segmenter":
        segmenter = as_segmenter(self.model, self.options.where.device)
        segmenter.inputs = self.inputs if isinstance(self.model, Path) else segmenter.inputs
        return segmenter

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs.of(str(self.model), read_card(str(self.model), "segmenter"), self.options.where.device)

    def __call__(self, job: tuple[str, Path]) -> Timeline:
        name, source = job
        options = self.options
        if options.results.overlay and (source.suffix.lower() in FEATURE_SUFFIXES or is_pose_file(source)):
            raise ActlineError(f"{source} is not a video, so nothing can be drawn on it. Leave --overlay out.")
        is_unloaded = isinstance(self.model, Path) and "segmenter" not in vars(self)
        if is_unloaded and is_video(source) and options.people == "main":
            self.inputs.file_for(source)  # decoding starts at once, and PyTorch loads meanwhile
        segmenter = self.segmenter
        timeline = segmenter.predict(
            source, fps=options.results.output.fps, people=options.people, **options.tuning.given()
        )
        timeline = replace(timeline, video=name)
        people = _followed(source, options) if options.results.overlay and not segmenter.inputs.skeleton else []
        self.outputs.write_one(timeline, source, segmenter.heads, segmenter.inputs.fps or segmenter.rate, people)
        return timeline
