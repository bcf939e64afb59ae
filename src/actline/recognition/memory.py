"""Keeping freed memory for the next training step."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Stops glibc from returning a step's activations to the system, which then has to clear them for the next step.

    That costs a tenth of a CPU's training time. The setting holds for the rest of the process.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, (2 << 30) - 1)
