"""Claiming a review's folder, and its `review.json`."""

import json
import os
import re
import secrets
import threading
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from actline.core.errors import ActlineError, check_version
from actline.core.files import find_files, write_text

FORMAT_VERSION = 1
MANIFEST = "review.json"


class ReviewFolder:
    """One process holds it at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._claim = _claim(path)
        try:
            self._manifest = _read_manifest(path)
            self.note()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._claim.release()

    def noted(self, key: str) -> Any:
        """Returns a value from `review.json`, or None."""
        return self._manifest.get(key)

    def note(self, **values: Any) -> None:
        """Saves values in `review.json`."""
        with self._lock:
            self._manifest |= values
            write_text(self.path / MANIFEST, json.dumps(self._manifest, indent=2, ensure_ascii=False) + "\n")

    def secret(self) -> str:
        """Returns the secret part of the page's address. It lasts, so that an open tab outlives a restart."""
        path = self.path / ".secret"
        if not (os.access(path, os.R_OK) and re.fullmatch("[0-9a-f]{32}", path.read_text("latin-1"))):
            path.unlink(missing_ok=True)
            path.touch(mode=0o600)
            path.write_text(secrets.token_hex(16))
        return path.read_text()


def _claim(folder: Path) -> FileLock:
    if folder.is_file() or (not (folder / MANIFEST).exists() and find_files(folder)):
        raise ActlineError(f"{folder} exists, and is not a review. Choose another folder with --out.")
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout as error:
        raise ActlineError(f"The review in {folder} is open already. Use its page, or stop it first.") from error
    except OSError as error:
        raise ActlineError(f"The review can't be saved in {folder} ({error.strerror}). Pass --out.") from error
    return lock


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes()) if path.exists() else {"format_version": FORMAT_VERSION}
        check_version(folder, manifest["format_version"], FORMAT_VERSION)
    except (ValueError, KeyError, TypeError) as error:
        raise ActlineError(
            f"{path} is damaged. To keep your edits, start a new review with --labels {folder / 'labels'} and --out."
        ) from error
    return manifest
