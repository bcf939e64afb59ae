"""What `actline synth` makes."""

from pathlib import Path

from pydantic import Field

from actline.core.settings import Replacing, Settings


class SynthSettings(Settings):
    """How many videos, how long and how large."""

    per_class: int = Field(60, ge=1)
    """Clips of each label, however many takes it has."""
    recordings: int | None = Field(None, ge=1)
    """Write this many long recordings with a timeline, instead of clips."""
    home: bool = False
    """Film in a furnished room, with a fixed camera that may be high, near, or miss the person."""
    preview: bool = False
    """Write each whole take with its times, as a video and a sheet of pictures, for choosing spans."""
    seconds: float | None = Field(None, ge=0.5, le=3600)
    """The length of each video. By default a clip has 2 and a recording 30."""
    width: int = Field(224, ge=32, le=3840, multiple_of=2)
    """In pixels."""
    height: int = Field(168, ge=32, le=3840, multiple_of=2)
    """In pixels."""
    fps: float = Field(25, ge=2, le=120)
    """Frames a second."""
    mirror: bool = True
    """Swap left and right in half of the motions. Turn it off if labels tell the sides apart."""
    seed: int = Field(0, ge=0)
    """The same seed gives the same videos."""
    joints: Path | None = None
    """A TOML file that names the joints of an unknown skeleton, in lines such as left_knee = "Bone012"."""
    encoding: str | None = None
    """The text's encoding, such as cp1250. By default it is recognised from the content."""
    workers: int | None = Field(None, ge=1)
    """Processes that render; by default, one a core."""
    replacing: Replacing = Replacing()

    @property
    def duration_s(self) -> float:
        return self.seconds or (30 if self.recordings else 2)
