"""The settings of the commands for segmenters."""

from pathlib import Path

from pydantic import Field

from actline.api.options import OutputOptions
from actline.core.settings import Replacing, Settings
from actline.core.workers import Workers
from actline.encoders.options import EncoderOptions
from actline.report.page import ReportOptions
from actline.segmentation.settings import TrainingOptions
from actline.training.options import DeviceOptions


class TrainOptions(Settings):
    training: TrainingOptions
    reporting: ReportOptions


class CrossvalOptions(Settings):
    training: TrainingOptions
    reporting: ReportOptions
    pool: Workers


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
