"""MobileNetV3-small (Howard et al., 2019) up to its last-but-one map, on timm's ImageNet weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor

from actline.core.grid import Floats, Pixels
from actline.training.device import choose_device, threads

_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# For each stage: its blocks, the stride of the first, and its activation.
_STAGES = ((1, 2, F.relu), (2, 2, F.relu), (3, 2, F.hardswish), (2, 1, F.hardswish), (3, 2, F.hardswish))
_NORMS = {"conv_stem": "bn1", "conv_pw": "bn1", "conv_dw": "bn2", "conv_pwl": "bn3"}
# The first block does not widen its input, so its two convolutions come in the other order.
_FIRST_NORMS = {"conv_dw": "bn1", "conv_pw": "bn2"}


class MobileNet:
    """Runs in float32, with its batch normalisations folded into its convolutions."""

    def __init__(self, weights: Path, device: str) -> None:
        self._device = choose_device(device)
        state = safetensors.torch.load_file(weights)
        self._layers: dict[str, tuple[Tensor, Tensor]] = {}
        for name in (key.removesuffix(".weight") for key, value in state.items() if value.ndim == 4):
            block, dot, part = name.rpartition(".")
            weight, bias = state[f"{name}.weight"], state.get(f"{name}.bias")
            if part in _NORMS:
                norm = block + dot + (_FIRST_NORMS if block == "blocks.0.0" else _NORMS)[part]
                scale = state[f"{norm}.weight"] * (state[f"{norm}.running_var"] + 1e-5).rsqrt()
                weight = weight * scale[:, None, None, None]
                bias = state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * scale
            if bias is not None:
                self._layers[name] = weight.to(self._device, memory_format=torch.channels_last), bias.to(self._device)

    @torch.inference_mode()
    def cells(self, images: Sequence[Pixels], grid: tuple[int, int]) -> Floats:
        """Takes RGB pictures of one size, and returns `(pictures, 96 channels, cells of the grid)`."""
        with threads(1):  # the other cores are decoding
            pixels = torch.from_numpy(np.stack(images)).to(self._device) / 255
            x = ((pixels - pixels.new_tensor(_MEAN)) / pixels.new_tensor(_SPREAD)).permute(0, 3, 1, 2)
            return F.adaptive_avg_pool2d(self.map(x).cpu(), grid).flatten(2).numpy()

    def map(self, x: Tensor) -> Tensor:
        x = F.hardswish(self._convolve("conv_stem", x, 2), inplace=True)
        for stage, (blocks, stride, activate) in enumerate(_STAGES):
            for number in range(blocks):
                block = f"blocks.{stage}.{number}"
                h = activate(self._convolve(f"{block}.conv_pw", x), inplace=True) if stage else x
                h = activate(self._convolve(f"{block}.conv_dw", h, 1 if number else stride), inplace=True)
                if f"{block}.se.conv_reduce" in self._layers:
                    squeezed = self._convolve(f"{block}.se.conv_reduce", h.mean((2, 3), keepdim=True)).relu()
                    h *= F.hardsigmoid(self._convolve(f"{block}.se.conv_expand", squeezed))
                h = self._convolve(f"{block}.conv_pwl" if stage else f"{block}.conv_pw", h)
                x = h.add_(x) if number else h
        return x

    def _convolve(self, name: str, x: Tensor, stride: int = 1) -> Tensor:
        weight, bias = self._layers[name]
        return F.conv2d(x, weight, bias, stride, weight.shape[-1] // 2, groups=x.shape[1] // weight.shape[1])
