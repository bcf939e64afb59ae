"""Training and running recognisers, and seeing what they see."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from actline.api.models import as_recogniser
from actline.core.cache import holding, key_digest
from actline.core.errors import ActlineError
from actline.core.files import (
    PathLike,
    is_signed,
    keep_copy,
    refuse_existing,
    refuse_foreign,
    would_change,
    write_bytes,
    write_result,
)
from actline.core.keywords import ClipEvaluateKeywords, ClipTrainKeywords, PoseKeywords, PreviewKeywords
from actline.core.names import VIDEO_SUFFIXES, named_inputs
from actline.core.settings import Replacing, Settings, takes
from actline.core.workers import Workers, run_jobs
from actline.data.clips import ClipOptions, open_clips
from actline.data.recording import Recording
from actline.formats.clip_predictions import Prediction, predictions_table
from actline.formats.poses.finding import find_poses
from actline.formats.poses.people import alphapose_bytes
from actline.pose.following import video_joints
from actline.recognition.evaluation import Evaluation, score_table, scored_clips
from actline.recognition.modalities.footage import prepare
from actline.recognition.modalities.framing import Framing
from actline.recognition.modalities.preview import preview_frames
from actline.recognition.plan import Plan
from actline.recognition.settings import ClipSettings
from actline.report.page import ReportOptions
from actline.report.recognition import write_recognition_report
from actline.training.options import DeviceOptions, RunOptions
from actline.video import probe, write_video

if TYPE_CHECKING:
    from actline.recognition.recogniser import Recogniser

Inputs = PathLike | Iterable[PathLike]


class ClipTrainOptions(Settings):
    clips: ClipOptions
    run: RunOptions
    recipe: ClipSettings


class ClipEvaluateOptions(Settings):
    clips: ClipOptions
    reporting: ReportOptions
    where: DeviceOptions


class PreviewOptions(Settings):
    framing: Framing
    replacing: Replacing


class PoseOptions(Settings):
    replacing: Replacing
    pool: Workers


@takes(ClipTrainOptions)
def train_clips(data: PathLike, out: PathLike, **settings: Unpack[ClipTrainKeywords]) -> "Recogniser":
    """Trains a recogniser on labelled clips, and saves it. The defaults shown are those of the laptop preset.

    Args:
        data: A folder with labels.csv or a folder for each class; or Sims4Action, Toyota Smarthome or ETRI.
        out: The model folder to make.

    Example:
        recogniser = train_clips("clips", "model", modalities="H+L", generation=True)
    """
    from actline.recognition.training import train_recogniser, with_suitable_modalities
    from actline.training.run import check_start

    options = ClipTrainOptions.of(settings)
    plan = Plan.of(data, options.clips, options.recipe)
    check_start(out, options.run)
    return train_recogniser(with_suitable_modalities(plan), Path(out), options.run)


def predict_clips(
    model: "PathLike | Recogniser",
    inputs: Inputs,
    device: str = "auto",
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
) -> list[Prediction]:
    """Names the action in each video. One that cannot be read gets no label, and a note.

    Args:
        model: A recogniser's folder. In Python, also a loaded one.
        inputs: Videos, and folders of them.
        device: cpu, cuda, cuda:N or mps. By default, the best that there is.
        out: Also write a table to this file, or to predictions.csv in this folder.
        overwrite: Replace what is there and would change.
    """
    table = None if out is None else Path(out)
    if table and table.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        table /= "predictions.csv"
        refuse_foreign(table, lambda path: b"video,predicted,confidence," in path.read_bytes()[:40])
    videos = named_inputs(inputs, VIDEO_SUFFIXES)
    predictions = as_recogniser(model, device).predict_all(videos)
    if table:
        write_result(table, predictions_table(predictions, table.suffix), overwrite=overwrite)
    return predictions


@takes(ClipEvaluateOptions)
def evaluate_clips(
    model: "PathLike | Recogniser", data: PathLike | None = None, **settings: Unpack[ClipEvaluateKeywords]
) -> Evaluation:
    """Scores a recogniser, or a table of predictions, on labelled clips: on their test split, if they have one.

    Args:
        model: A recogniser's folder, or a table of predictions. In Python, also a loaded recogniser.
        data: The labelled clips. A table that has the true labels needs none.
    """
    options = ClipEvaluateOptions.of(settings)
    options.reporting.check()
    source = Path(model) if isinstance(model, str | os.PathLike) else None
    if source and not source.exists():
        raise ActlineError(f"{source} does not exist. Give a recogniser's folder or a table of predictions.")
    if data is None and options.clips.given():
        raise ActlineError(f"--{next(iter(options.clips.given()))} is about the labelled clips. Give them as DATA.")
    clips = [] if data is None else scored_clips(open_clips(data, options.clips))
    if source and source.is_file():
        evaluation = score_table(source, clips)
    elif clips:
        evaluation = as_recogniser(model, options.where.device).evaluate(clips)
    else:
        raise ActlineError("Give the labelled clips to score the model on: actline clips evaluate MODEL DATA.")
    if options.reporting.report:
        write_clips_report(
            options.reporting.report, evaluation, Path(data or str(source)).resolve().name, source, clips
        )
    return evaluation


def write_clips_report(
    path: Path, evaluation: Evaluation, title: str, model: Path | None, clips: Sequence[Recording]
) -> None:
    """Writes the scores, and what the model's generator makes of some of the clips if it has one."""
    domains = []
    if model and model.is_dir():
        from actline.recognition.novel import describe_domains

        domains = describe_domains(model, clips)
    write_recognition_report(path, evaluation, domains, title)


@takes(PreviewOptions)
def preview_clips(inputs: Inputs, out: PathLike, **settings: Unpack[PreviewKeywords]) -> list[Path]:
    """Writes a video of each video's modalities side by side, as a recogniser sees them. Finished ones are kept.

    Args:
        inputs: Videos, and folders of them.
        out: The folder for each video's <name>.modalities.mp4.
    """
    options = PreviewOptions.of(settings)
    return _for_each(partial(_preview, options), inputs, Path(out), ".modalities.mp4", Workers())


@takes(PoseOptions)
def estimate_poses(inputs: Inputs, out: PathLike, **settings: Unpack[PoseKeywords]) -> list[Path]:
    """Estimates the pose in every frame, and writes it in AlphaPose's format. Finished ones are kept.

    Args:
        inputs: Videos, and folders of them.
        out: The folder for the pose files. Those in DATA/poses are used by the other commands.
    """
    options = PoseOptions.of(settings)
    return _for_each(partial(_poses, options.replacing.overwrite), inputs, Path(out), ".json", options.pool)


def _for_each(
    work: Callable[[tuple[Path, Path]], None], inputs: Inputs, out: Path, suffix: str, workers: Workers
) -> list[Path]:
    videos = named_inputs(inputs, VIDEO_SUFFIXES)
    jobs = {name: (video, out.absolute() / f"{name}{suffix}") for name, video in videos.items()}
    return [jobs[name][1] for name, _ in run_jobs(work, jobs, "Reading the videos", workers, "threads")]


@holding()
def _preview(options: PreviewOptions, job: tuple[Path, Path]) -> None:
    video, target = job
    framing = options.framing
    refuse_foreign(target)
    footage = prepare(video, framing, find_poses(video))
    note = key_digest([footage.digest, framing.model_dump()])
    if not (target.exists() and is_signed(target, note)):
        refuse_existing(target, overwrite=options.replacing.overwrite)
        write_video(target, preview_frames(footage, framing), framing.rate or probe(video).fps, note=note)


def _poses(overwrite: bool, job: tuple[Path, Path]) -> None:
    video, target = job
    info = probe(video)
    side = min(info.width, info.height)
    content = alphapose_bytes(video_joints(video) * (side, side, 1))
    if would_change(target, content):
        refuse_existing(target, overwrite=overwrite)
        keep_copy(target)
    write_bytes(target, content)
