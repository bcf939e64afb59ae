"""Results kept between runs, keyed by the content of their input and their settings.

Beside each entry lies its seal, which lists its files as they were made. An entry that no longer matches its seal is
made again. The seal's own time says when the entry was last used.
"""

import hashlib
import json
import math
import os
import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from actline.core.errors import ActlineError
from actline.core.files import PARTIAL, atomic, remove, write_text

DEFAULT_LIMIT_GB = 20

_HOLDS = "holds"
_KINDS = ("features", "poses", "pictures", "review", "models", "captions")
_ENTRY = re.compile(r"[0-9a-f]{32}(\.[a-z0-9]+)?|\.partial-.*")
# An entry that was used this lately may be about to be opened.
_IN_USE_S = 60
_ABANDONED_S = 24 * 3600

# For each cache, the bytes that this process may add before it looks at the whole again.
_room: dict[Path, float] = {}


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


def find_cached(kind: str, key: object, suffix: str) -> Path | None:
    """Returns the path of a cache entry, if it is there and whole."""
    path = _entry(kind, key, suffix)
    try:
        if _beside(path, "seal").read_bytes() != _seal(path).encode():
            return None
    except FileNotFoundError:
        return None
    with suppress(OSError):  # another user's entry in a shared cache can be read, but not touched
        os.utime(_beside(path, "seal"))
    return path


def cached(kind: str, key: object, suffix: str, make: Callable[[Path], object]) -> Path:
    """Returns the path of a cache entry, making it first if it is missing. Safe across processes.

    Args:
        kind: The cache's subfolder, such as "features".
        key: Everything that the entry depends on, as JSON values.
        suffix: The entry's file suffix, or "" for a folder.
        make: Writes the entry at the path that it is given.
    """
    path = _entry(kind, key, suffix)
    if not find_cached(kind, key, suffix):
        path.parent.mkdir(exist_ok=True)
        with FileLock(_beside(path, "lock")):
            if not find_cached(kind, key, suffix):
                remove(path)
                with atomic(path) as temporary:
                    make(temporary)
                write_text(_beside(path, "seal"), _seal(path))
        _spend(_size(path))
    return path


@contextmanager
def holding() -> Iterator[None]:
    """Keeps every entry that is used inside the block until it ends, even past the limit on the cache's size."""
    folder = cache_folder() / _HOLDS
    folder.mkdir(exist_ok=True)
    hold = folder / f"{int(time.time())}-{uuid.uuid4().hex}"
    try:
        with FileLock(hold, thread_local=False):
            yield
    finally:
        hold.unlink(missing_ok=True)
        if _room.get(folder.parent, math.inf) < 0:
            trim()


def trim() -> None:
    """Deletes the entries that were used longest ago, until the cache is within `$ACTLINE_CACHE_GB`."""
    folder = cache_folder()
    limit = _limit()
    entries = []
    for path in (path for kind in _KINDS for path in (folder / kind).glob("*") if _ENTRY.fullmatch(path.name)):
        with suppress(FileNotFoundError):  # another process is trimming too
            if path.suffix not in (".seal", ".lock"):
                entries.append((_last_used(path), _size(path), path))
    used_since = min([time.time() - _IN_USE_S, *_holds(folder)])
    total = sum(size for _, size, _ in entries)
    for used, size, path in sorted(entries):
        if path.name.startswith(PARTIAL):
            unwanted = used < time.time() - _ABANDONED_S
        else:
            unwanted = total > limit and used < used_since
        if unwanted:
            with suppress(OSError):
                for part in (_beside(path, "seal"), path, _beside(path, "lock")):
                    remove(part)
                total -= size
    _room[folder] = limit - total


def _spend(size: int) -> None:
    """Trims when this process first adds to the cache, and whenever it has filled the room that was left."""
    folder = cache_folder()
    before = _room.get(folder, 0)
    _room[folder] = before - size
    # While what is in use is over the limit, the cache is looked at again only for each further twentieth of it.
    step = _limit() / 20
    if _room[folder] < 0 and before // step != _room[folder] // step:
        trim()


def _limit() -> float:
    text = os.environ.get("ACTLINE_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text) * 1e9
    raise ActlineError(f"ACTLINE_CACHE_GB is '{text}'. Set it to a number above 0, such as {DEFAULT_LIMIT_GB}.")


def _holds(folder: Path) -> Iterator[float]:
    """Yields the time at which each `holding` began that is still under way, in any process."""
    for hold in (folder / _HOLDS).glob("*-*"):
        try:
            with FileLock(hold, timeout=0):
                pass
            hold.unlink(missing_ok=True)
        except (Timeout, PermissionError):
            yield float(hold.name.partition("-")[0])


def _beside(entry: Path, suffix: str) -> Path:
    return entry.with_name(f"{entry.name}.{suffix}")


def _files(entry: Path) -> list[Path]:
    return sorted(entry.iterdir()) if entry.is_dir() else [entry]


def _size(entry: Path) -> int:
    return sum(file.stat().st_size for file in _files(entry))


def _last_used(entry: Path) -> float:
    seal = _beside(entry, "seal")
    return (seal if seal.exists() else entry).stat().st_mtime


def _seal(entry: Path) -> str:
    return json.dumps({file.name: [file.stat().st_size, file.stat().st_mtime_ns] for file in _files(entry)})


def _entry(kind: str, key: object, suffix: str) -> Path:
    return cache_folder() / kind / f"{key_digest(key)}{suffix}"
