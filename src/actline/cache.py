"""Results kept between runs, keyed by the content of their input and their settings."""

import hashlib
import json
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from actline.files import atomic


def cache_folder() -> Path:
    """Returns `$ACTLINE_CACHE`, or the user's cache folder. Only its owner can read a new one."""
    folder = Path(os.environ.get("ACTLINE_CACHE") or user_cache_path("actline"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def file_digest(path: Path) -> str:
    """Returns the SHA-256 of a file's bytes."""
    status = path.stat()
    return _digest(path.resolve(), (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=4096)
def _digest(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def key_digest(key: object) -> str:
    """Returns a short, stable name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:32]


def cached(kind: str, key: object, suffix: str, make: Callable[[Path], object]) -> Path:
    """Returns the path of a cache entry, making it first if it is missing. Safe across processes.

    Args:
        kind: The cache's subfolder, such as "features".
        key: Everything that the entry depends on, as JSON values.
        suffix: The entry's file suffix, or "" for a folder.
        make: Writes the entry at the path that it is given.
    """
    path = cache_folder() / kind / f"{key_digest(key)}{suffix}"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                with atomic(path) as temporary:
                    make(temporary)
    return path
