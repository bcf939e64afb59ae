"""The settings of encoders."""

from pydantic import Field

from actline.core.settings import Settings


class EncoderOptions(Settings):
    """From video to features."""

    encoder: str | None = None
    """What turns video into features: motion, scene, change, actor, flow, pose, a hub model's name or a model folder.
    Join several with +. By default, the first four."""
    rate: float | None = Field(None, gt=0)
    """Frames of features a second. By default, the encoder's own."""
