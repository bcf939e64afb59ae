"""Where and in what precision networks run."""

import atexit
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import torch

from actline.core.errors import ActlineError

Precision = Literal["auto", "float32", "bfloat16"]


@dataclass(frozen=True)
class Runtime:
    """A device, a precision, and this process's place among those that torchrun started."""

    device: torch.device
    dtype: torch.dtype = torch.float32
    rank: int = 0
    processes: int = 1

    @classmethod
    def choose(cls, device: str = "auto", precision: Precision = "auto") -> "Runtime":
        """Takes CUDA, else MPS, else the CPU; and bfloat16 only where the hardware computes in it."""
        chosen = choose_device(device)
        rank = 0
        processes = 1
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            state = _process_group(cpu=chosen.type != "cuda")
            chosen = state.device if chosen.type == "cuda" else torch.device("cpu")
            rank, processes = state.process_index, state.num_processes
        low = precision == "bfloat16" or (precision == "auto" and _has_bfloat16(chosen))
        return cls(chosen, torch.bfloat16 if low else torch.float32, rank, processes)

    def seed(self, seed: int) -> None:
        """Seeds the CPU and this device. `torch.manual_seed` also visits absent devices, for a millisecond a call."""
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            with torch.cuda.device(self.device):
                torch.cuda.manual_seed(seed)
        elif self.device.type == "mps":
            torch.mps.manual_seed(seed)

    @property
    def foreach(self) -> bool:
        """Whether to update and clip all of a network's tensors in one call, which fails on MPS in PyTorch 2.11."""
        return self.device.type != "mps"

    def autocast(self) -> AbstractContextManager[object]:
        """Runs the forward passes inside it in this precision."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Limits PyTorch's CPU threads inside the block."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(count, before))
    try:
        yield
    finally:
        torch.set_num_threads(before)


def choose_device(name: str = "auto") -> torch.device:
    """Returns the named device, or the best one, and says which exist if the named one does not."""
    found = ["cuda", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))] if torch.cuda.is_available() else []
    found += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name != "auto" and name not in found:
        raise ActlineError(f"There is no device '{name}' here. Choose from: auto, {', '.join(found)}.")
    return torch.device(found[0] if name == "auto" else name)


@cache
def _process_group(*, cpu: bool) -> Any:
    from accelerate import PartialState

    state = PartialState(cpu=cpu)
    # Gloo's threads abort a process in which they outlive the interpreter.
    atexit.register(state.destroy_process_group)
    return state


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
