"""Pose files: AlphaPose's JSON, OpenPose's folder of JSON files, and DeepLabCut's CSV."""

from pathlib import Path

from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.poses import Poses
from actline.formats.poses.deeplabcut import read_deeplabcut
from actline.formats.poses.people import read_alphapose, read_openpose


def read_poses(path: PathLike) -> Poses:
    """Reads a video's poses, whichever tool wrote them, with all their subjects and points."""
    path = Path(path)
    read = read_openpose if path.is_dir() else read_alphapose if path.suffix.lower() == ".json" else read_deeplabcut
    try:
        return read(path)
    except (ValueError, KeyError, TypeError, IndexError, RecursionError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ActlineError(
            f"{path} is not AlphaPose's JSON, a folder of OpenPose's JSON files or DeepLabCut's CSV ({fault}). "
            "Export it again, or remove it to use the built-in estimator."
        ) from error
