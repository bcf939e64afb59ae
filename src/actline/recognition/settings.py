"""The settings of a recogniser's training, and their two presets. The defaults are the `laptop` preset."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from actline.recognition.modalities.framing import MODALITIES, Framing

_PAPER: dict[str, Any] = {
    "generation": True,
    "modalities": MODALITIES,
    "crop": "frame",
    "rate": None,
    "size": 112,
    "sigma": 6 * 112 / 368,
    "confidence_floor": 0,
    "width": 1,
    "blocks": (2, 5, 2),
    "generator_width": 64,
    "generator_kernel": 7,
    "domain_width": 64,
    "chunk": 90,
    "test_windows": "central",
    "augmentation": "paper",
    "epochs": 200,
    "joint_epochs": 50,
    "steps_per_epoch": None,
    "domain_steps": 1000,
    "generator_warm_up": 0,
    "batch_size": 28,
    "joint_batch_size": 1,
    "loss_frames": 16,
    "optimiser": "adam",
    "learning_rate": 1e-4,
    "joint_learning_rate": 1e-4,
    "generator_learning_rate": 1e-4,
    "weight_decay": 5e-5,
    "label_smoothing": 0,
    "norm_momentum": 0.001,
    "freeze_statistics": False,
}


class ClipSettings(Framing):
    """How a recogniser is built and trained."""

    presets = {("preset", "paper"): _PAPER}  # noqa: RUF012

    preset: Literal["laptop", "paper"] = "laptop"
    """Sets every other default: paper has the published sizes."""
    modalities: tuple[str, ...] = ("heatmap", "limbs")
    """Any of heatmap (H), limbs (L), flow (OF) and rgb, or all. Add rgb where objects tell the actions apart."""
    generation: bool = False
    """Train on generated domains too, as MMGen does."""
    seed: int = Field(0, ge=0)
    """Fixes the initial weights and every batch."""
    validation: str | None = None
    """COLUMN=A,B holds these clips out, and keeps the weights that do best on them. Else, the data's own split."""

    width: float = Field(0.25, gt=0)
    """The classifier's channels, as a share of S3D's."""
    blocks: tuple[int, int, int] = (2, 2, 0)
    """How many of the 2, 5 and 2 blocks of S3D's last three stages are kept."""
    generator_width: int = Field(16, ge=1)
    """The generator's channels at full resolution."""
    generator_blocks: int = Field(2, ge=0)
    """The generator's residual blocks."""
    generator_kernel: Literal[3, 5, 7] = 3
    """The kernel of the generator's first and last layer."""
    domain_width: int = Field(16, ge=1)
    """The channels of the domain classifier's first stage. At 64 it starts from ImageNet's weights."""

    chunk: int = Field(36, ge=8)
    """Videos are cut into chunks of this many sampled frames."""
    test_windows: Literal["central", "all"] = "all"
    """Score the central window of each chunk, or overlapping windows and their mirror images."""
    augmentation: Literal["paper", "transfer"] = "transfer"
    """The paper's crops and colours in the first stage; or imperfect poses and missing modalities too, throughout."""

    epochs: int = Field(20, ge=1)
    """Epochs of the first stage, in which the classifier trains alone."""
    joint_epochs: int = Field(10, ge=1)
    """Epochs of the last stage, in which the generator and the classifier train together."""
    steps_per_epoch: int | None = Field(50, ge=1)
    """Batches in an epoch, with every class as often. The paper preset goes through every chunk once."""
    domain_steps: int = Field(100, ge=1)
    """Batches that the domain classifier trains on."""
    generator_warm_up: int = Field(250, ge=0)
    """Batches in which the generator first learns to copy its input. The paper has none."""
    batch_size: int = Field(24, ge=2)
    """Clips in a batch of the first stage."""
    joint_batch_size: int = Field(6, ge=1)
    """Clips in a batch of the last stage."""
    generator_clips: int = Field(1, ge=1)
    """How many of those the generator learns from."""
    loss_frames: int = Field(8, ge=1)
    """How many frames of a clip its cycle, novelty and diversity losses are computed on."""

    optimiser: Literal["adam", "one-cycle"] = "one-cycle"
    """Adam at a constant rate, as in the paper; or AdamW with a warm-up and a cosine decay."""
    learning_rate: float = Field(5e-3, gt=0)
    """The classifier's rate in the first stage."""
    joint_learning_rate: float = Field(2e-4, gt=0)
    """The classifier's rate in the last stage."""
    generator_learning_rate: float = Field(5e-4, gt=0)
    """The rate of the generator and of the domain classifier."""
    weight_decay: float = Field(0.05, ge=0)
    """The optimiser's weight decay."""
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    """The share of each label that is spread over all classes."""
    norm_momentum: float = Field(0.05, gt=0, le=1)
    """How fast the classifier's batch statistics follow the batches."""
    freeze_statistics: bool = True
    """Keep those statistics fixed in the last stage, whose batches are small and half generated."""
    class_weight: float = Field(1, ge=0)
    """The weight of the generator's class loss."""
    cycle_weight: float = Field(10, ge=0)
    """The weight of the generator's cycle loss."""
    distance_weight: float = Field(1, ge=0)
    """The weight of the generator's novelty and diversity losses."""
    source_share: float = Field(0.5, ge=0, le=1)
    """The weight of source clips against generated ones in the classifier's loss."""

    device: str = "auto"
    """cpu, cuda, cuda:N or mps. By default, the best that there is."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """By default bfloat16, where the hardware computes in it."""
    batches_per_step: int | None = Field(None, ge=1)
    """Batches averaged for one update; by default, one for each process."""

    @model_validator(mode="after")
    def _fits_s3d(self) -> Self:
        if not all(0 <= kept <= most for kept, most in zip(self.blocks, (2, 5, 2), strict=True)):
            raise ValueError("--blocks may be at most 2 5 2.")
        return self
