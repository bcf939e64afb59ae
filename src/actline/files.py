"""Writing files so that a half-written one is never taken for a good one."""

import filecmp
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from actline.errors import ActlineError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a hidden temporary path beside `path`, and renames it to `path` if the block succeeds.

    The block may make a file or a folder there. The temporary name keeps the suffix, which many writers go by.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".partial-{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        yield temporary
        temporary.replace(target)
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        temporary.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Writes UTF-8 text atomically, with its line ends as given."""
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


@contextmanager
def replacing_if_same(path: PathLike, *, overwrite: bool) -> Iterator[Path]:
    """Like `atomic`, but refuses to change a file that is there. So running a command again is harmless."""
    with atomic(path) as temporary:
        yield temporary
        if Path(path).exists() and not filecmp.cmp(temporary, path, shallow=False):
            refuse_existing(path, overwrite=overwrite)


def refuse_existing(
    path: PathLike, *, overwrite: bool, remedy: str = "Choose another name, or pass --overwrite to replace it."
) -> None:
    """Raises if `path` is a file or a folder with something in it, unless the user asked to overwrite."""
    target = Path(path)
    if not overwrite and (target.is_file() or (target.is_dir() and any(target.iterdir()))):
        raise ActlineError(f"{target} already exists. {remedy}")


def find_files(folder: Path, suffixes: Iterable[str] | None = None) -> list[Path]:
    """Lists the files under a folder in order, without hidden ones such as macOS's `._clip.mp4`."""
    wanted = None if suffixes is None else set(suffixes)
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(path for path in found if wanted is None or path.suffix.lower() in wanted)
