"""The settings that every command which trains or runs a network shares."""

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
