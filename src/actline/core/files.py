"""Writing files so that a half-written one is never taken for a good one, and nobody's own is lost."""

import errno
import itertools
import logging
import os
import shutil
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from actline.core.errors import ActlineError

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

PARTIAL = ".partial-"
SIGNATURE = "Written by actline "
"""Stands in the metadata of pictures and videos, which tells them from a user's own."""

_SIGNED_WITHIN = 65_536
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a hidden temporary path beside `path`, and renames it to `path` if the block succeeds.

    The block may make a file or a folder there. The temporary name keeps the suffix, which many writers go by.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f"{PARTIAL}{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        with naming_a_full_disk(target):
            yield temporary
            temporary.replace(target)
    finally:
        remove(temporary)


@contextmanager
def naming_a_full_disk(path: PathLike) -> Iterator[None]:
    """Puts a file's name into the error that writing it gives on a full disk."""
    try:
        yield
    except OSError as error:
        unnamed = not error.filename or PARTIAL in str(error.filename)
        if error.errno in _NO_ROOM and unnamed:
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        if error.errno is None and "written" in str(error):  # NumPy's way of saying so
            raise OSError(f"{path} could not be written whole ({error}). Is the disk full?") from error
        raise


def remove(path: Path) -> None:
    """Deletes a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def write_bytes(path: PathLike, content: bytes | memoryview) -> None:
    """Writes a file atomically."""
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def write_text(path: PathLike, text: str) -> None:
    """Writes UTF-8 text atomically, with its line ends as given."""
    write_bytes(path, text.encode())


def would_change(path: Path, content: bytes) -> bool:
    """Says whether a file is there that holds something else."""
    return path.exists() and path.read_bytes() != content


def refuse_existing(path: Path, *, overwrite: bool) -> None:
    """Raises if `path` is there, unless the user asked to overwrite."""
    if path.exists() and not overwrite:
        raise ActlineError(f"{path} already exists. Choose another name, or pass --overwrite to replace it.")


def write_result(path: Path, content: bytes, *, overwrite: bool) -> None:
    """Writes a file, but changes one that is there only with `overwrite`. So running a command again is harmless."""
    refuse_existing(path, overwrite=overwrite or not would_change(path, content))
    write_bytes(path, content)


def as_paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    """Takes one path or several."""
    return [Path(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]


def is_signed(path: Path, note: str = "") -> bool:
    """Says whether a picture or a video has `SIGNATURE`, and then the note, in the metadata at one of its ends."""
    with path.open("rb") as file:
        start = file.read(_SIGNED_WITHIN)
        file.seek(max(path.stat().st_size - _SIGNED_WITHIN, 0))
        return (SIGNATURE + note).encode() in start + file.read()


def refuse_foreign(path: Path, is_ours: Callable[[Path], object] = is_signed) -> None:
    """Raises if a file that actline did not write stands under a name that actline, and not the user, has chosen."""
    if path.exists() and not is_ours(path):
        raise ActlineError(
            f"{path} was not written by actline, and is never replaced. Move it, or choose another --out."
        )


def keep_copy(path: Path, reason: str = "") -> None:
    """Copies a file that is about to be replaced, and may hold a person's work, to a free name that ends in `.bak`."""
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    write_bytes(copy, path.read_bytes())
    log.warning("%s, and is kept as %s.", reason or f"{path} may hold somebody's work", copy.name)


def find_files(folder: Path, suffixes: Iterable[str] | None = None) -> list[Path]:
    """Lists the files under a folder in order, without hidden ones such as macOS's `._clip.mp4`.

    Links to folders are followed last, and not to a folder that was visited or that holds this one.
    """
    wanted = None if suffixes is None else set(suffixes)
    visited = set(folder.resolve().parents)
    roots = deque([folder])
    found: list[Path] = []
    while roots:
        for parent, folders, names in os.walk(roots.popleft()):
            if (real := Path(parent).resolve()) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
            roots += [path for name in folders if (path := Path(parent, name)).is_symlink()]
            found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(path for path in found if wanted is None or path.suffix.lower() in wanted)
