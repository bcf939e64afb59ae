"""The settings of the commands for clips."""

from pathlib import Path

from actline.core.settings import Replacing, Settings
from actline.core.workers import Workers
from actline.data.clips import ClipOptions
from actline.recognition.modalities.framing import Framing
from actline.recognition.settings import ClipSettings
from actline.report.page import ReportOptions
from actline.training.options import DeviceOptions, RunOptions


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
