"""The videos or pose files under review."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.core.names import VIDEO_SUFFIXES, is_video, named_files
from actline.core.poses import Poses
from actline.core.timeline import Timeline
from actline.data.posed import read_posed
from actline.formats.poses.finding import FOLDER as POSES, find_poses, is_pose_file, pose_files, video_of
from actline.pose.people import Followed, find_followed
from actline.review.lanes import lane_name, lane_parts
from actline.review.media import facts, identity
from actline.video import VideoInfo, on_video_clock

_POSE_FRAMES_AT_ONCE = 300


class Recordings:
    """A video, a pose file or a folder of either, by the names that training gives them.

    Attributes:
        root: Their folder.
        follows_people: Whether each person in a video is followed.
    """

    def __init__(self, path: Path, fps: float | None, *, follows_people: bool) -> None:
        if not path.exists():
            raise ActlineError(f"{path} does not exist.")
        self.root = path if path.is_dir() else path.parent
        self.fps = fps
        self.follows_people = follows_people
        self._poses = lru_cache(2)(lambda file, _: read_posed(file, fps))
        if path.is_file():
            self.are_poses = not is_video(path) and is_pose_file(path)
            self.files = {video_of(path).name if self.are_poses else path.stem: path}
        else:
            videos = named_files(path, VIDEO_SUFFIXES)
            self.files = videos or {name.removeprefix(f"{POSES}/"): file for name, file in pose_files(path).items()}
            self.are_poses = not videos
        if not self.files:
            raise ActlineError(f"{path} holds no videos and no pose files. Give one, or a folder of them.")
        if self.are_poses and fps is None:
            raise ActlineError("Pose files carry no rate. Pass the frame rate of their videos with --fps.")
        if path.is_file():
            self.duration(next(iter(self.files)))

    def file_name(self, name: str) -> str:
        """Returns what its labels call a recording."""
        return name if self.are_poses else name + self.files[name].suffix

    def version(self, name: str) -> tuple[Any, ...]:
        """Changes when the file does, as when it is repaired."""
        with suppress(OSError):
            return tuple(identity(self.files[name]))
        return (name,)

    def duration(self, name: str) -> float:
        file = self.files[name]
        if not file.exists():
            raise ActlineError(f"{file} is no longer there.")
        return (
            round(len(self._poses(file, self.version(name))) / (self.fps or 1), 6)
            if self.are_poses
            else facts(file).duration
        )

    def poses(self, name: str) -> Poses | None:
        """Returns those of its pose file, if it has a good one."""
        file = self.files[name]
        with suppress(ActlineError):
            return self._poses(file, self.version(name)) if self.are_poses or find_poses(file) else None
        return None

    def lanes(self, name: str, usual: Sequence[str]) -> list[str]:
        """Gives each of its own individuals the tracks that other recordings' subjects have."""
        poses = self.poses(name) if any(lane_parts(lane)[0] for lane in usual) else None
        individuals = poses.individuals() if poses else []
        parts = [lane_parts(lane) for lane in usual]
        return [lane_name(who, track) for subject, track in parts for who in (subject and individuals) or [subject]]

    def on_its_clock(self, name: str, labels: Timeline) -> Timeline:
        return labels if self.are_poses else on_video_clock(labels, self.files[name])

    def figures(self, name: str, times: Floats, first: int) -> dict[str, Any]:
        """Returns what to draw on some frames, from the `first`: each subject's points, and the lines between them."""
        if poses := self.poses(name):
            return _skeletons(
                poses, slice(first, first + _POSE_FRAMES_AT_ONCE), None if self.are_poses else facts(self.files[name])
            )
        people = find_followed(self.files[name]) if self.follows_people else []
        return _boxes(people, times[first : first + _POSE_FRAMES_AT_ONCE], facts(self.files[name])) if people else {}


def _skeletons(poses: Poses, frames: slice, video: VideoInfo | None) -> dict[str, Any]:
    places = np.where(poses.confidence[..., None] > 0, poses.places, np.nan)
    sample = places[:: max(1, len(places) // 500)]
    with warnings.catch_warnings(action="ignore"):  # of points that are never found
        low, high = np.nanpercentile(sample.reshape(-1, sample.shape[-1]), [0.2, 99.8], axis=0)
        gaps = np.linalg.norm(sample[:, :, :, None] - sample[:, :, None], axis=-1)
        lengths = np.nanmedian(gaps, (0, 1)) + 3 * np.nanstd(gaps, (0, 1))
    marks = [poses.points.index(name) for name in poses.landmarks]
    lengths[marks] = lengths[:, marks] = 0
    # Three dimensions are seen along the one in which there is least to see.
    axes = np.sort(np.argsort(high - low)[-2:]) if video is None else np.arange(2)
    margin = 0.05 * (high - low).max()
    bounds = (
        [0, 0, video.width, video.height]
        if video
        else [*(low[axes] - margin).tolist(), *(high[axes] + margin).tolist()]
    )
    from scipy.sparse.csgraph import minimum_spanning_tree

    # Bones are the shortest and steadiest links that join all the points.
    bones = np.transpose(minimum_spanning_tree(np.nan_to_num(lengths)).nonzero()).tolist()
    return {"subjects": poses.subjects, "bounds": bounds, "lines": bones, "frames": _listed(places[frames][..., axes])}


def _boxes(people: Sequence[Followed], times: Floats, video: VideoInfo) -> dict[str, Any]:
    boxes = [[np.full(4, np.nan) if (box := one.box_at(time_s)) is None else box for one in people] for time_s in times]
    pixels: Floats = np.array(boxes).reshape(-1, len(people), 4) * min(video.width, video.height)
    corners = pixels[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]
    lines = [[0, 1], [1, 2], [2, 3], [3, 0]]
    bounds = [0, 0, video.width, video.height]
    return {"subjects": [one.name for one in people], "bounds": bounds, "lines": lines, "frames": _listed(corners)}


def _listed(places: Floats) -> list[Any]:
    return np.where(np.isfinite(places), places.astype(float).round(3), None).tolist()  # type: ignore[call-overload]
