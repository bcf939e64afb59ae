"""The recordings among the files and folders that a user gives to a model or an encoder."""

from collections.abc import Iterable
from pathlib import Path

from actline.core.files import PathLike
from actline.core.names import expanded, is_video, named_for_output, recordings_in
from actline.formats.poses.finding import find_poses, is_pose_file, pose_files, video_of


def named_recordings(
    inputs: PathLike | Iterable[PathLike], suffixes: Iterable[str], *, as_poses: bool
) -> dict[str, Path]:
    """Expands folders to their files of these suffixes or, failing that, their pose files; and names them for output.

    Args:
        as_poses: Prefer what has poses: videos that have a pose file, and pose files that have no video.
    """

    def find(folder: Path) -> list[Path]:
        files = [path.absolute() for path in recordings_in(folder, suffixes) if not is_pose_file(path)]
        if files and not as_poses:
            return files
        used = {find_poses(video): video for video in files if is_video(video)}
        alone = [file for file in pose_files(folder).values() if file not in used]
        # DeepLabCut's own copy of a video, with the points drawn on it, is no recording.
        others = [path for path in files if not (path.stem.endswith("_labeled") and "DLC_" in path.stem)]
        posed = {video_of(file).name for file in used if file}
        return others + [file for file in alone if video_of(file).name not in posed]

    paths = expanded(inputs, find, "videos, pose files or feature files")
    return named_for_output(
        {p: video_of(p) if not is_video(p) and is_pose_file(p) else p.with_suffix("") for p in paths}
    )
