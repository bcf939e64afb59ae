"""A video's modalities in the cache, from which any window can be read without decoding the video."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from actline.core.cache import cached, file_digest, key_digest
from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.core.poses import COCO
from actline.core.workers import run_jobs
from actline.formats.poses.finding import find_poses
from actline.pose import body
from actline.pose.following import NEWEST_TRACKER, pose_source, video_joints
from actline.pose.tracker import SHORT_SIDE
from actline.recognition.modalities.framing import Framing
from actline.recognition.modalities.pictures import Boxes, Cutter, Moment
from actline.recognition.modalities.window import Window
from actline.video import VideoReader

_VERSION = 1
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 92]


class UnreadableVideo(ActlineError):
    """A file from which no frame can be had."""


@dataclass(frozen=True)
class Footage:
    """Where a video's modalities are cached. It holds none of them in memory.

    Attributes:
        track: An array of each frame's joints and box, whose values start at byte `offset`.
        length: Frames on the framing's time grid.
        joints: Joints in each frame.
        with_person: In how many of them somebody was found; all, if the framing needs no poses.
        digest: Identifies the video and its poses.
    """

    track: Path
    offset: int
    pictures: dict[str, Path]
    length: int
    joints: int
    with_person: int
    digest: str

    @property
    def mostly_empty(self) -> bool:
        return 2 * self.with_person < self.length

    def window(self, frames: Iterable[int], only: Collection[str] | None = None) -> Window:
        """Reads the given frames, with all their pictures or only some. Those beyond the ends are blank."""
        wanted = np.fromiter(frames, int)
        inside = np.flatnonzero((wanted >= 0) & (wanted < self.length))
        nearest = wanted.clip(0, self.length - 1)
        shape = (-1, self.joints + 1, 3)
        first = int(nearest.min())
        count = int(np.ptp(nearest)) + 1
        each = 3 * (self.joints + 1)
        stretch = np.fromfile(self.track, np.float32, count * each, offset=self.offset + 4 * first * each)
        rows = stretch.reshape(shape)[nearest - first]
        joints = np.zeros_like(rows[:, :-1])
        joints[inside] = rows[inside, :-1]
        pictures: list[dict[str, Any]] = [{} for _ in wanted]
        for name, folder in self.pictures.items():
            if only is None or name in only:
                offsets = np.fromfile(folder / "offsets", "<i8", count + 1, offset=8 * first).tolist()
                with (folder / "jpegs").open("rb") as file:
                    for place, frame in zip(inside.tolist(), (wanted[inside] - first).tolist(), strict=True):
                        file.seek(offsets[frame])
                        data = np.frombuffer(file.read(offsets[frame + 1] - offsets[frame]), np.uint8)
                        pictures[place][name] = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
        return Window(joints, rows[:, -1], pictures)


def prepare(video: Path, framing: Framing, poses: Path | None = None, tracker: int = NEWEST_TRACKER) -> Footage:
    """Puts a video's modalities in the cache, unless they are there.

    Args:
        video: Any video file.
        framing: Which modalities, and how.
        poses: Its pose file. Without one, poses are estimated if the framing needs them.
        tracker: The estimator's version.

    Raises:
        UnreadableVideo: If it is missing or no frame can be decoded.
    """
    if not (video.is_file() and os.access(video, os.R_OK)):
        raise UnreadableVideo(f"{video} does not exist, or cannot be opened.")
    source = pose_source(poses, tracker) if framing.needs_poses else None
    key = [_VERSION, file_digest(video), source, framing.rate and float(framing.rate), framing.crop]
    track = cached("poses", key, ".npy", lambda path: np.save(path, _track(video, framing, poses, tracker)))
    rows = np.load(track, mmap_mode="r")
    joints = np.asarray(rows[:, :-1])
    if "limbs" in framing.modalities and joints.shape[1] > len(COCO):
        raise ActlineError(f"{poses} has no human skeleton, so limbs cannot be drawn. Use --modalities H flow rgb.")
    pictures = {
        name: cached("pictures", [*key, name, framing.stored_side], "", partial(_store, video, framing, joints, name))
        for name in framing.pictures
    }
    with_person = int(body.present(joints).sum()) if framing.needs_poses else len(rows)
    return Footage(track, rows.offset, pictures, len(rows), joints.shape[1], with_person, key_digest(key))


def prepare_all(videos: Mapping[str, Path], framing: Framing, tracker: int = NEWEST_TRACKER) -> dict[str, Footage]:
    """Returns the footage of the videos that can be read, using every core.

    Raises:
        Problems: With every pose file that is at fault.
    """

    def attempt(video: Path) -> Footage | None:
        with suppress(UnreadableVideo):
            return prepare(video, framing, find_poses(video) if framing.needs_poses else None, tracker)
        return None

    prepared = run_jobs(attempt, videos, "Preparing the modalities", sharing="threads")
    return {name: footage for name, footage in prepared if footage}


def _track(video: Path, framing: Framing, poses: Path | None, tracker: int) -> Floats:
    """Returns each frame's joints, with its box as one more row."""
    try:
        height, width = next(iter(VideoReader(video, short_side=SHORT_SIDE, grey=True))).image.shape
    except ActlineError as error:
        raise UnreadableVideo(str(error)) from error
    if framing.needs_poses:
        joints = video_joints(video, framing.rate, poses, tracker)
    else:
        joints = np.stack([body.nobody() for _ in VideoReader(video, rate=framing.rate, short_side=2, grey=True)])
    boxes = Boxes(framing.crop)
    return np.concatenate([joints, np.stack([boxes.next(row, width, height) for row in joints])[:, None]], 1)


def _store(video: Path, framing: Framing, joints: Floats, name: str, folder: Path) -> None:
    folder.mkdir()
    cutter = Cutter(framing, [name])
    offsets = [0]
    with (folder / "jpegs").open("wb") as file:

        def write(moments: list[Moment]) -> None:
            for moment in moments:
                offsets.append(offsets[-1] + file.write(cv2.imencode(".jpg", moment.pictures[name], _JPEG)[1].data))

        for frame, row in zip(VideoReader(video, rate=framing.rate, short_side=SHORT_SIDE), joints, strict=True):
            write(cutter.push(frame, row))
        write(cutter.finish())
    np.array(offsets, "<i8").tofile(folder / "offsets")
