"""S3D (Xie et al., 2018), the action classifier, without gating or dropout."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# Each block's widths: the pointwise branch, two separable branches (in and out), and the pooled branch.
_STAGES = (
    ((64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)),
    (
        (192, 96, 208, 16, 48, 64),
        (160, 112, 224, 24, 64, 64),
        (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64),
        (256, 160, 320, 32, 128, 128),
    ),
    ((256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)),
)


class S3D(nn.Module):
    """Takes clips `(batch, channels, frames, height, width)` in [-1, 1], and gives `(batch, classes)` logits.

    Args:
        channels: Of the fused modalities.
        classes: How many actions.
        width: Scales every layer's channels.
        blocks: How many blocks of each of the last three stages are kept.
        momentum: Of batch normalisation.
    """

    def __init__(
        self,
        *,
        channels: int,
        classes: int,
        width: float = 1,
        blocks: tuple[int, int, int] = (2, 5, 2),
        momentum: float = 0.001,
    ) -> None:
        super().__init__()

        def scaled(count: int) -> int:
            return max(8, round(count * width / 8) * 8)

        stem, features = scaled(64), scaled(192)
        halve = nn.MaxPool3d((1, 3, 3), (1, 2, 2), (0, 1, 1))
        layers = [_separable(channels, stem, 7, 2), halve, _convolution(stem, stem), _separable(stem, features, 3)]
        for pool, stage, kept in zip((halve, nn.MaxPool3d(3, 2, 1), nn.MaxPool3d(2, 2)), _STAGES, blocks, strict=True):
            layers += [pool] * (kept > 0)
            for widths in stage[:kept]:
                layers.append(block := _Block(features, *map(scaled, widths)))
                features = block.channels
        self.body = nn.Sequential(*layers)
        self.head = nn.Linear(features, classes)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm3d):
                module.momentum = momentum
        self.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def forward(self, clips: Tensor) -> Tensor:
        return self.head(self.body(clips.contiguous(memory_format=torch.channels_last_3d)).mean((2, 3, 4))).float()


class _Block(nn.Module):
    """An inception block. Its three pointwise convolutions of the input are computed as one."""

    def __init__(self, inputs: int, plain: int, in1: int, out1: int, in2: int, out2: int, pooled: int) -> None:
        super().__init__()
        self.channels = plain + out1 + out2 + pooled
        self.parts = [plain, in1, in2]
        self.pointwise = _convolution(inputs, sum(self.parts))
        self.first = _separable(in1, out1, 3)
        self.second = _separable(in2, out2, 3)
        self.pooled = nn.Sequential(nn.MaxPool3d(3, 1, 1), _convolution(inputs, pooled))

    def forward(self, x: Tensor) -> Tensor:
        parts = self.pointwise(x).split(self.parts, 1)
        plain, first, second = (part.contiguous(memory_format=torch.channels_last_3d) for part in parts)
        return torch.cat([plain, self.first(first), self.second(second), self.pooled(x)], 1)


class _OverTime(nn.Conv3d):
    """An n×1×1 convolution, computed in 2-D over time and space.

    In 3-D, a CPU's bfloat16 kernel gives wrong weight gradients when the input has fewer frames than n (PyTorch 2.14).
    """

    def forward(self, x: Tensor) -> Tensor:
        flat = F.conv2d(x.flatten(3), self.weight.flatten(3), None, (self.stride[0], 1), (int(self.padding[0]), 0))
        return flat.unflatten(3, x.shape[3:])


def _separable(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        _convolution(inputs, outputs, (1, kernel, kernel), (1, stride, stride)),
        _convolution(outputs, outputs, (kernel, 1, 1), (stride, 1, 1)),
    )


def _convolution(
    inputs: int, outputs: int, kernel: tuple[int, int, int] = (1, 1, 1), stride: tuple[int, int, int] = (1, 1, 1)
) -> nn.Module:
    padding = kernel[0] // 2, kernel[1] // 2, kernel[2] // 2
    convolution = (_OverTime if kernel[0] > 1 else nn.Conv3d)(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm3d(outputs, eps=1e-3), nn.ReLU(inplace=True))
