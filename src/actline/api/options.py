"""Each command's settings: its flags, its function's keywords, and the keys of its TOML file."""

from pathlib import Path

from pydantic import Field

from actline.core.settings import Replacing, Settings
from actline.core.workers import Workers
from actline.data.clips import ClipOptions
from actline.data.options import DataOptions
from actline.encoders.options import EncoderOptions
from actline.formats import ReadOptions
from actline.recognition.modalities.framing import Framing
from actline.recognition.settings import ClipSettings
from actline.report.page import ReportOptions
from actline.segmentation.settings import TrainingOptions
from actline.training.options import DeviceOptions, RunOptions


class OutputOptions(Settings):
    """What is written."""

    format: str | None = None
    """csv, tsv, xlsx, json, frames, elan, vtt or label-studio. By default a file's suffix decides, or else csv."""
    fps: float | None = Field(None, gt=0)
    """Frames a second, for frame numbers and for feature files."""
    replacing: Replacing


class TrainOptions(Settings):
    training: TrainingOptions
    reporting: ReportOptions


class CrossvalOptions(Settings):
    training: TrainingOptions
    reporting: ReportOptions
    pool: Workers


class EvaluateOptions(Settings):
    data: DataOptions
    reporting: ReportOptions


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


class ExtractOptions(Settings):
    encoding: EncoderOptions
    replacing: Replacing
    where: DeviceOptions
    pool: Workers


class ConvertOptions(Settings):
    reading: ReadOptions
    output: OutputOptions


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


class SweepOptions(Settings):
    """The table."""

    sets: tuple[str, ...] = ()
    """Sets of modalities, such as H L H+L+OF all. By default, all 15."""
    test: tuple[Path, ...] = ()
    """Data sets to score on. By default the test split of DATA, or else its validation clips."""
    test_only: tuple[str, ...] = ()
    """COLUMN=A,B or COLUMN!=A,B chooses the test clips, as --only chooses the training clips."""
    config: Path | None = None
    """A TOML file of settings, which flags overrule."""
    clips: ClipOptions
    replacing: Replacing
    recipe: ClipSettings
    pool: Workers
