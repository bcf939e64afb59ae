"""The generator of novel domains, and the domain classifier whose embeddings say how novel they are."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from actline.core.errors import ActlineError, require
from actline.recognition.modalities.framing import CHANNELS, MODALITIES
from actline.recognition.settings import ClipSettings

# Code k asks for source modality k, and code NOVEL + k for its novel counterpart.
NOVEL = len(MODALITIES)
# The subfolder of a recogniser that holds its generator, which only the report needs.
GENERATOR = "generator"

_IMAGENET = "resnet18.a1_in1k"
# From this many values a frame, normalising frame by frame is quicker than changing the memory layout.
_LARGE_FRAME = 100_000
_CPU_GROUP = 3_500_000


class Generator(nn.Module):
    """Turns frames `(batch, 3, height, width)` in [-1, 1] into the domain of a code.

    Args:
        width: Channels at full resolution.
        blocks: Residual blocks: 2 in the paper, 6 in its authors' code.
        kernel: Of the first and the last layer.
    """

    def __init__(self, *, width: int = 64, blocks: int = 2, kernel: int = 7) -> None:
        super().__init__()
        self.first = nn.Conv2d(3 + 2 * NOVEL, width, kernel, padding=kernel // 2, bias=False)
        self.encoder = nn.Sequential(
            *_normalised(width),
            nn.Conv2d(width, 2 * width, 4, 2, 1, bias=False),
            *_normalised(2 * width),
            nn.Conv2d(2 * width, 4 * width, 4, 2, 1, bias=False),
            *_normalised(4 * width),
            *(_Residual(4 * width) for _ in range(blocks)),
        )
        self.decoder = nn.Sequential(
            nn.ConvTranspose2d(4 * width, 2 * width, 4, 2, 1, bias=False),
            *_normalised(2 * width),
            nn.ConvTranspose2d(2 * width, width, 4, 2, 1, bias=False),
            *_normalised(width),
            _ToColours(width, 3, kernel, padding=kernel // 2, bias=False),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def of(cls, settings: ClipSettings) -> "Generator":
        return cls(width=settings.generator_width, blocks=settings.generator_blocks, kernel=settings.generator_kernel)

    def bottleneck(self, frames: Tensor, code: int) -> Tensor:
        """Returns the output of the last residual block."""
        # Of the code's eight planes only one is not zero, so the others and their weights are left out.
        planes = F.pad(frames.permute(0, 2, 3, 1), (0, 1), value=1).contiguous().permute(0, 3, 1, 2)
        weight = self.first.weight[:, [0, 1, 2, 3 + code]].contiguous(memory_format=torch.channels_last)
        return self.encoder(F.conv2d(planes, weight, padding=self.first.padding))

    def group_size(self, frames: Tensor) -> int:
        """A CPU takes a few large frames at a time: their activations stay in its cache, and their memory is reused."""
        return max(_CPU_GROUP // (self.first.out_channels * frames[0, 0].numel()), 1) if frames.is_cpu else len(frames)

    def forward(self, frames: Tensor, code: int) -> Tensor:
        groups = frames.split(self.group_size(frames))
        return torch.cat([self.decoder(self.bottleneck(group, code)) for group in groups]).float().tanh()


class DomainClassifier(nn.Module):
    """ResNet-18, which tells the four modalities apart in single frames. At a `width` of 64 it is the usual one."""

    def __init__(self, *, width: int = 64, pretrained: bool = False) -> None:
        super().__init__()
        timm = require("timm", "clips")
        channels = tuple(width * 2**stage for stage in range(4))
        try:
            self.body = timm.create_model(_IMAGENET, pretrained, num_classes=0, channels=channels)
        except (OSError, RuntimeError) as error:
            raise ActlineError(
                f"timm/{_IMAGENET} could not be downloaded ({error}). Go online once, or choose another --domain-width."
            ) from error
        # On AVX2, oneDNN's gradient of a strided 1×1 convolution over few channels is wrong, and corrupts memory.
        for stage in (self.body.layer2, self.body.layer3, self.body.layer4):
            shortcut = stage[0].downsample[0]
            shortcut.stride = (1, 1)
            shortcut.register_forward_pre_hook(_every_other_pixel)
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(channels[-1], len(MODALITIES)))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def embed(self, frames: Tensor) -> Tensor:
        return self.body(frames.contiguous(memory_format=torch.channels_last)).float()

    def forward(self, frames: Tensor) -> Tensor:
        return self.head(self.embed(frames)).float()


def split_frames(clips: Tensor, modalities: Sequence[str]) -> list[Tensor]:
    """Takes fused clips apart: for each modality `(clips × frames, 3, height, width)`, with one channel repeated."""
    frames = clips.transpose(1, 2).flatten(0, 1)
    return [part.expand(-1, 3, -1, -1) for part in frames.split([CHANNELS[name] for name in modalities], 1)]


def fuse_frames(frames: Sequence[Tensor], modalities: Sequence[str], clips: int) -> Tensor:
    """Undoes `split_frames`; heatmaps and limbs are averaged back to one channel."""
    pairs = zip(frames, modalities, strict=True)
    parts = [part if CHANNELS[name] == 3 else part.mean(1, keepdim=True) for part, name in pairs]
    return torch.cat(parts, 1).unflatten(0, (clips, -1)).transpose(1, 2)


class _InstanceNorm(nn.InstanceNorm2d):
    """Instance normalisation that keeps the channels last, where convolutions are quick."""

    def forward(self, x: Tensor) -> Tensor:
        if x.device.type == "cpu" and x[0].numel() >= _LARGE_FRAME:
            return torch.cat([F.batch_norm(one, None, None, self.weight, self.bias, True) for one in x.split(1)])
        return super().forward(x).contiguous(memory_format=torch.channels_last)


class _ToColours(nn.Conv2d):
    """A convolution to three channels that computes 2×2 pixels at once, because a CPU pays for sixteen anyway."""

    def forward(self, x: Tensor) -> Tensor:
        shifted = [F.pad(self.weight, (right, 1 - right, down, 1 - down)) for down in (0, 1) for right in (0, 1)]
        weight = torch.stack(shifted, 1).flatten(0, 1).contiguous(memory_format=torch.channels_last)
        return F.pixel_shuffle(F.conv2d(x, weight, None, 2, self.padding), 2)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        first, second = (nn.Conv2d(width, width, 3, padding=1, bias=False) for _ in range(2))
        self.change = nn.Sequential(first, *_normalised(width), second, _InstanceNorm(width, affine=True))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.change(x)


def _every_other_pixel(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0][:, :, ::2, ::2]


def _normalised(width: int) -> list[nn.Module]:
    return [_InstanceNorm(width, affine=True), nn.ReLU(inplace=True)]
