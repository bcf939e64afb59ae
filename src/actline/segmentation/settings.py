"""Every setting of a segmenter, and the named recipes."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from actline.core.settings import Settings
from actline.data.options import DataOptions
from actline.encoders.options import EncoderOptions
from actline.training.card import find_model
from actline.training.options import DeviceOptions, RunOptions

LayerKind = Literal["graphs", "s-graph", "l-graph", "convolution"]


_PUBLISHED: dict[str, Any] = {
    "width": 64,
    "stages": 3,
    "levels": 10,
    "dropout": 0.5,
    "epochs": 50,
    "stride": 1,
    "batch_size": 1,
    "learning_rate": 5e-4,
    "anneal": False,
    "weight_decay": 0,
    "omega": 0.15,
    "standardise": False,
    "excerpt": 0,
    **dict.fromkeys(["stretch", "cuts", "blend", "drift", "feature_dropout", "wide_dropout"], 0),
    "switch_cost": 0,
    "held_out": 0,
}


class Architecture(Settings):
    """The shape of a network."""

    width: int = Field(64, ge=1)
    """Channels in every layer (the paper's d)."""
    stages: int = Field(1, ge=0)
    """Refinement stages after the backbone (S)."""
    levels: int = Field(7, ge=1, le=16)
    """Layers in a stage (K); the dilation doubles with each."""
    layer: LayerKind = "convolution"
    """What the refinement stages are made of: both graphs, one of them, or dilated convolutions."""
    order: int = Field(3, ge=3)
    """Nodes in each graph of a refinement stage; odd."""
    softmax: Literal["neighbours", "authors"] = "neighbours"
    """Normalise edges over a node's neighbours, or as the authors' code does."""
    dropout: float = Field(0.3, ge=0, lt=1)
    """The share of each layer's update that is dropped in training."""
    causal: bool = False
    """Look only at the past, for live use."""
    foresight: int = Field(0, ge=0)
    """Later rows that a causal network sees before it names a row. Live, it answers that much later."""
    self_supervision: bool = False
    """Also learn to find and correct exchanged frames."""

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.order % 2 == 0:
            raise ValueError("A graph needs a centre node: give an odd order.")
        if self.causal and self.softmax == "authors":
            raise ValueError("The authors' softmax runs over the whole video, so it cannot be causal.")
        if self.foresight and (self.self_supervision or not self.causal):
            raise ValueError("Foresight is for a causal network without self-supervision. Add --model live.")
        return self


class Recipe(Architecture):
    """How a segmenter is built and trained. The defaults shown are those of the default model."""

    presets = {  # noqa: RUF012
        ("model", "live"): {"causal": True},
        ("model", "dtgrm"): _PUBLISHED | {"layer": "graphs", "self_supervision": True},
        ("model", "mstcn"): _PUBLISHED,
    }

    model: Literal["default", "live", "dtgrm", "mstcn"] = "default"
    """The recipe to start from: ours, its causal form, or the published DTGRM or MS-TCN."""
    epochs: int | None = Field(None, ge=1)
    """Passes over the data, each of at least ten batches of excerpts. By default, enough for 3,000 batches;
    with N views, for 3,000 / √N of each."""
    stride: int | None = Field(None, ge=1)
    """Work on one row for every N frames. By default, chosen from the lengths of the training segments."""
    seed: int = Field(0, ge=0)
    """Fixes the initial weights and every batch."""
    batch_size: int = Field(4, ge=1)
    """Videos, or excerpts of them, in a batch."""
    batches_per_step: int | None = Field(None, ge=1)
    """Batches averaged for one update. By default, one for each process."""
    learning_rate: float = Field(3e-3, gt=0)
    """Adam's step size; the peak, if it is annealed."""
    anneal: bool = True
    """Warm the learning rate up, lower it along a cosine, and clip gradients."""
    weight_decay: float = Field(0.05, ge=0)
    """Decoupled weight decay."""
    omega: float = Field(0.15, ge=0)
    """The weight of the smoothing loss (ω)."""
    eta: float = Field(20, ge=0, le=100)
    """The percentage of frames exchanged in self-supervision (η)."""
    lambda_c: float = Field(0.5, ge=0)
    """The weight of correcting the exchanged frames' labels (λc)."""
    lambda_e: float = Field(2, ge=0)
    """The weight of finding the exchanged frames (λe)."""
    standardise: bool = True
    """Scale features by the training data's statistics, and average the frames of a row instead of taking one."""
    excerpt: int = Field(192, ge=0)
    """Train on augmented excerpts of this many rows; 0 trains on whole videos as they are."""
    stretch: float = Field(0.35, ge=0, le=2)
    """The largest change of an excerpt's speed, as a logarithm."""
    cuts: float | None = Field(None, ge=0, le=1)
    """How often, per row, an excerpt cuts to another video. By default, more often the less order actions have."""
    blend: float | None = Field(None, ge=0, le=1)
    """How often, per row, a span is blended with other features. By default, more often the more order there is."""
    drift: float | None = Field(None, ge=0)
    """Random offsets added to features, in standard deviations. By default 0.45, or less with many labels."""
    feature_dropout: float | None = Field(None, ge=0, lt=1)
    """The share of features dropped from each excerpt. By default 0.25, or less with many labels."""
    wide_dropout: float = Field(0.3, ge=0, lt=1)
    """A further share of features, and of updates, that is dropped in a view of 500 features or more."""
    held_out: float = Field(0.33, ge=0, lt=1)
    """The share of the training groups on which a short trial run weighs the views and calibrates confidence."""
    switch_cost: float = Field(1, ge=0)
    """Scales the cost of changing label when decoding; 0 takes each row's most likely label."""
    lag: int = Field(3, ge=0)
    """Rows that a causal model waits before it settles a row's label."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """The arithmetic of training. Automatically, bfloat16 where the hardware has it. Prediction uses float32."""


class TrainingOptions(Settings):
    """Going on from a model."""

    from_: Path | None = None
    """Go on from this model, or from daily-living: keep what it knows, and learn these labels too."""
    rename: tuple[str, ...] = ()
    """OLD=NEW, with --from: what these labels call one of the model's. Several may get one name."""
    data: DataOptions
    features: EncoderOptions
    run: RunOptions
    where: DeviceOptions
    recipe: Recipe

    @field_validator("from_")
    @classmethod
    def _may_be_ready_made(cls, model: Path | None) -> Path | None:
        return model and find_model(model)
