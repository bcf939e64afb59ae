"""The flags of the segmentation jobs. As keywords, they are the Python API's too."""

from pydantic import NonNegativeFloat, PositiveFloat

from actline.datasets.options import DataOptions
from actline.segmentation.settings import Recipe
from actline.settings import Settings
from actline.workflows.workers import Workers


class DeviceOptions(Settings):
    device: str = "auto"
    """cpu, cuda, cuda:N or mps. By default, the best that there is."""


class EncoderOptions(DeviceOptions):
    encoder: str | None = None
    """What turns video into features: motion (the default), pose, a hub model's name, or a model folder."""
    rate: PositiveFloat | None = None
    """Frames of features a second. By default, the encoder's own."""


class TrainOptions(Recipe, DataOptions, EncoderOptions):
    pass


class CrossvalOptions(TrainOptions, Workers):
    pass


class ExtractOptions(EncoderOptions, Workers):
    overwrite: bool = False
    """Replace feature files that differ."""


class PredictOptions(DeviceOptions, Workers):
    format: str = "csv"
    """csv, tsv, xlsx, json, frames, elan, vtt or label-studio."""
    fps: PositiveFloat | None = None
    """The rate of feature files, and the rate at which frames and label-studio count. By default, the video's own."""
    png: bool = False
    """Also draw each timeline, as <name>.png."""
    overlay: bool = False
    """Also write a copy of each video with its timeline drawn on it, as <name>.actions.mp4."""
    overwrite: bool = False
    """Replace timelines that differ."""
    reconnect: NonNegativeFloat = 30
    """With --live: how many seconds to try for a source that has stalled or gone, before failing."""
