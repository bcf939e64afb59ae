"""The settings that every command which trains or runs a network shares."""

import shutil
import sys
from pathlib import Path

from actline.core.settings import Settings


class DeviceOptions(Settings):
    """Where networks run."""

    device: str = "auto"
    """cpu, cuda, cuda:N or mps. By default, the best that there is."""


class RunOptions(Settings):
    """Starting and resuming."""

    resume: bool = False
    """Keep what an earlier run finished, and go on where it stopped."""
    overwrite: bool = False
    """Replace what is there and would change."""
    config: Path | None = None
    """A TOML file of settings, which flags overrule."""


def is_cpu(device: str) -> bool:
    """Says whether a `--device` is sure to be the CPU, without importing PyTorch."""
    may_have_gpu = shutil.which("nvidia-smi") or Path("/dev/kfd").exists() or sys.platform == "darwin"
    return device == "cpu" or (device == "auto" and not may_have_gpu)
