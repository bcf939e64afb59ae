"""Recordings that are read as poses: a pose file alone, or that of a video."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from actline.core.errors import ActlineError, noting, raise_any
from actline.core.names import is_video, listing
from actline.core.poses import Poses, Skeleton
from actline.core.settings import Settings
from actline.formats.poses import read_poses
from actline.formats.poses.finding import find_poses

if TYPE_CHECKING:
    from actline.video import VideoInfo

log = logging.getLogger(__name__)

# A point that strays less than this share of what the liveliest does is a mark in the scene.
_STILL = 0.02


class SkeletonOptions(Settings):
    """Pose files."""

    points: tuple[str, ...] = ()
    """Use only these points of the body. By default, all that are no landmarks."""
    landmarks: tuple[str, ...] = ()
    """Points that mark the arena, and are no part of a body. By default, those that never move."""


def read_posed(path: Path, fps: float | None) -> Poses:
    """Returns the poses of a pose file or a video, with their rate: the video's, else `fps`."""
    if not is_video(path):
        if fps is None:
            raise ActlineError("Pose files carry no rate. Pass the frame rate of their videos with --fps.")
        poses = replace(read_poses(path), rate=fps)
    elif file := find_poses(path):
        from actline.video import probe

        info = probe(path)
        poses = replace(read_poses(file), rate=info.fps)
        check_coverage(poses, file, path, info)
    else:
        raise ActlineError(f"{path} has no pose file. Put one of its name beside it, or in a folder called poses.")
    if not poses.individuals():
        raise ActlineError(f"{path} has no body in any frame. Estimate its poses again, or leave it out.")
    return poses


def check_coverage(poses: Poses, file: Path, video: Path, info: "VideoInfo") -> None:
    """Refuses poses that are not of the whole of a video."""
    # Tools count a frame more or less than we do; and a damaged video has lost its end.
    is_long = len(poses) > info.frames + 2 and not info.missing
    is_short = len(poses) < min(info.frames - 2, 0.99 * info.frames)
    if poses.is_sparse:  # which is empty for a video of nobody, and ends when the last person leaves
        is_short = 0 < 2 * len(poses) < info.frames
    if is_long or is_short:
        raise ActlineError(
            f"{file} has poses for {len(poses)} frames, and {video} has {info.frames}. "
            "Estimate them on the whole of this very video, or remove the file to use the built-in estimator."
        )


def need_own_skeleton(videos: Iterable[Path]) -> bool:
    """Says whether the videos' pose files hold what the joints of one person cannot: an animal, or a group."""
    files = [find_poses(video) for video in videos]
    has_group = False
    for poses in map(read_poses, filter(None, files)):
        if not poses.is_human:
            return True
        has_group |= len(poses.individuals()) > 1
    return has_group and all(files)


def find_skeleton(paths: Sequence[Path], fps: float | None, options: SkeletonOptions) -> Skeleton:
    """Returns the skeleton of some recordings, having checked that they all have it."""
    first = read_posed(paths[0], fps)
    if unknown := [name for name in (*options.points, *options.landmarks) if name not in first.points]:
        raise ActlineError(f"{paths[0]} has no point {listing(unknown)}. Choose from: {listing(first.points, 40)}.")
    landmarks = sorted(options.landmarks or set(_scenery(first)) - set(options.points))
    points = [name for name in first.body if name in (options.points or first.body) and name not in landmarks]
    if not points:
        raise ActlineError("No point of the body is left. Check --points and --landmarks.")
    skeleton = Skeleton(points, landmarks, [], first.places.shape[-1], is_social=False)
    others: set[str] = set()
    is_social = False
    problems: list[str] = []
    for path in paths:
        with noting(problems):
            poses = read_posed(path, fps)
            others |= set((poses if options.points else first).points) - {*points, *landmarks}
            replace(skeleton, ignored=sorted(others)).check(poses, path, paths[0].name)
            is_social |= len(poses.individuals()) > 1
            _name_passers_by(poses, path)
    raise_any(problems)
    return replace(skeleton, ignored=sorted(others), is_social=is_social)


def _scenery(poses: Poses) -> list[str]:
    """Names the points that the file gives to the scene and, of a body that moves about, those that stay behind."""
    strays = {}
    for name in poses.body:
        point = poses.points.index(name)
        if len(places := poses.places[:, :, point][poses.confidence[:, :, point] > 0]):
            strays[name] = np.linalg.norm(np.ptp(np.percentile(places, [10, 90], axis=0), axis=0))
    still = [name for name, stray in strays.items() if stray < _STILL * max(strays.values())]
    # A point that is always at zero is the one from which the others are measured.
    still = [name for name in still if poses.places[:, :, poses.points.index(name)].any()]
    if poses.is_human or not still:
        return list(poses.landmarks)
    log.warning("%s never move, and are taken as landmarks. --points can make them the body's.", listing(still))
    return [*poses.landmarks, *still]


def _name_passers_by(poses: Poses, path: Path) -> None:
    individuals = poses.individuals()
    if rare := [name for name, frames in poses.frames_seen().items() if frames and name not in individuals]:
        log.warning("%s: the subjects %s are seen only in passing, and are left out.", path.name, listing(rare))
