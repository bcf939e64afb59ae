"""Preparing the modalities of many videos, and saying what was wrong with which."""

import logging
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2

from actline.errors import ActlineError, Problems, problems_of
from actline.formats.clips import Clip
from actline.formats.poses import find_poses
from actline.modalities.downloads import ModelUnavailable
from actline.modalities.footage import Footage, UnreadableVideo, prepare
from actline.modalities.view import View
from actline.names import listing
from actline.progress import track

log = logging.getLogger(__name__)


def prepare_all(videos: Mapping[str, Path], view: View) -> dict[str, Footage | UnreadableVideo]:
    """Returns each video's footage, or why it cannot be read, using every core.

    Raises:
        Problems: With every pose file that is at fault.
    """

    def attempt(video: Path) -> Footage | ActlineError:
        try:
            return prepare(video, view, find_poses(video) if view.needs_poses else None)
        except ModelUnavailable:
            raise
        except ActlineError as error:
            return error

    limit = os.environ.get("OMP_NUM_THREADS", "")
    pool = ThreadPoolExecutor(max(int(limit), 1) if limit.isdecimal() else min(cv2.getNumberOfCPUs(), 16))
    try:
        outcomes = list(track(pool.map(attempt, videos.values()), "Preparing the modalities", len(videos)))
    finally:
        pool.shutdown(cancel_futures=True)
    found: dict[str, Footage | UnreadableVideo] = {}
    problems: list[str] = []
    for name, outcome in zip(videos, outcomes, strict=True):
        if isinstance(outcome, Footage | UnreadableVideo):
            found[name] = outcome
        else:
            problems += problems_of(outcome)
    if problems:
        raise Problems(problems)
    return found


def training_footage(clips: Sequence[Clip], view: View) -> tuple[dict[str, Footage], dict[str, int]]:
    """Returns the footage of the clips that can be learned from, and how many clips had each fault."""
    prepared = prepare_all({clip.name: clip.path for clip in clips}, view)
    usable = {name: footage for name, footage in prepared.items() if isinstance(footage, Footage)}
    unreadable = [name for name in prepared if name not in usable]
    empty = [name for name, footage in usable.items() if _is_empty(footage)]
    notice(unreadable, "cannot be read", "They are left out")
    if view.pictures:
        notice(empty, "have nobody in most frames", f"They are learned from by {' and '.join(view.pictures)}")
    else:
        notice(empty, "have nobody in most frames", "They are left out")
        usable = {name: footage for name, footage in usable.items() if not _is_empty(footage)}
    short = [name for name, footage in usable.items() if footage.length < view.frames]
    notice(short, f"are shorter than a window of {view.frames} frames", "They are padded with blank frames")
    return usable, {"used": len(usable), "unreadable": len(unreadable), "nobody": len(empty), "short": len(short)}


def mostly_nobody(clips: Sequence[Clip], view: View) -> bool:
    """Says whether most of the readable clips show no person, as with hands, animals or machines."""
    prepared = prepare_all({clip.name: clip.path for clip in clips}, view).values()
    empty = [_is_empty(footage) for footage in prepared if isinstance(footage, Footage)]
    return 2 * sum(empty) > len(empty)


def _is_empty(footage: Footage) -> bool:
    return 2 * footage.with_person < footage.length


def notice(names: Sequence[str], fault: str, treatment: str) -> None:
    """Tells the user how many clips have a fault, and what is done about it."""
    if names:
        log.warning("Clips that %s: %d (%s). %s.", fault, len(names), listing(names), treatment)
