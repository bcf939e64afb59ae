"""Pose files: DeepLabCut's and Lightning Pose's, SLEAP's, AlphaPose's, OpenPose's, and plain arrays."""

from collections.abc import Callable
from pathlib import Path
from pickle import UnpicklingError

import numpy as np

from actline.core.cache import cached, file_digest, key_digest
from actline.core.errors import ActlineError
from actline.core.files import PathLike, find_files
from actline.core.poses import Poses
from actline.formats.poses.array import read_array
from actline.formats.poses.deeplabcut import is_deeplabcut_hdf5, read_deeplabcut, read_deeplabcut_hdf5
from actline.formats.poses.people import read_alphapose, read_openpose
from actline.formats.poses.sleap import is_sleap_table, read_sleap

_VERSION = 1
# A smaller file is read as quickly as its copy in the cache.
_WORTH_CACHING_BYTES = 200_000

_SIGNS_OF_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    OSError,
    RecursionError,
    UnpicklingError,
)


def read_poses(path: PathLike) -> Poses:
    """Reads a video's poses, whichever tool wrote them, with all their subjects and points."""
    path = Path(path)
    if not path.exists():
        raise ActlineError(f"{path} does not exist.")
    if path.is_file() and (path.suffix.lower() == ".npy" or path.stat().st_size < _WORTH_CACHING_BYTES):
        return _parse(path)
    entry = cached("poses", [_VERSION, poses_digest(path)], ".npz", lambda to: _store(_parse(path), to))
    with np.load(entry) as stored:
        points, subjects, landmarks = (tuple(stored[key].tolist()) for key in ("points", "subjects", "landmarks"))
        is_sparse = bool(stored["is_sparse"])
        return Poses(stored["places"], stored["confidence"], points, subjects, landmarks, is_sparse=is_sparse)


def poses_digest(path: Path) -> str:
    """Identifies the content of a pose file, or of a folder of OpenPose's."""
    if path.is_file():
        return key_digest([file_digest(path)])
    return key_digest([[file.name, file_digest(file)] for file in find_files(path, [".json"])])


def _store(poses: Poses, path: Path) -> None:
    np.savez(path, **{name: value for name, value in vars(poses).items() if name != "rate"})


def _parse(path: Path) -> Poses:
    tool, read = _reader(path)
    try:
        with np.errstate(over="raise"):
            return read(path)
    except _SIGNS_OF_DAMAGE as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ActlineError(f"{path} is not {tool} ({fault}). Export it again.") from error


def _reader(path: Path) -> tuple[str, Callable[[Path], Poses]]:
    suffix = path.suffix.lower()
    if path.is_dir():
        return "a folder of OpenPose's JSON files", read_openpose
    if suffix == ".json":
        return "AlphaPose's JSON", read_alphapose
    if suffix == ".npy":
        return "an array of (frames, points, 2 or 3)", read_array
    if suffix in (".h5", ".hdf5") and is_deeplabcut_hdf5(path):
        return "DeepLabCut's HDF5", read_deeplabcut_hdf5
    if suffix in (".h5", ".hdf5", ".slp") or is_sleap_table(path):
        return "a file of SLEAP's or DeepLabCut's", read_sleap
    return "DeepLabCut's CSV", read_deeplabcut
