"""Videos to feature files."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Unpack

from pydantic import Field

from actline.core.errors import ActlineError, Hopeless
from actline.core.files import PathLike, atomic, refuse_existing, refuse_foreign
from actline.core.keywords import ExtractKeywords
from actline.core.names import VIDEO_SUFFIXES, is_video
from actline.core.poses import Skeleton
from actline.core.settings import Replacing, Settings, takes
from actline.core.workers import Workers, run_jobs
from actline.data.inputs import named_recordings
from actline.data.posed import SkeletonOptions, find_skeleton, need_own_skeleton, read_posed
from actline.encoders.extraction import feature_facts, feature_file, sharing_for
from actline.encoders.options import EncoderOptions
from actline.encoders.registry import load_views, reads_poses
from actline.encoders.views import Views
from actline.formats.arrays import has_all_rows, open_array, read_facts, write_facts
from actline.formats.poses.finding import is_pose_file
from actline.training.options import DeviceOptions


class ExtractOptions(Settings):
    features: EncoderOptions
    fps: float | None = Field(None, gt=0)
    """Frames a second, for frame numbers and for pose and feature files."""
    skeleton: SkeletonOptions
    replacing: Replacing
    where: DeviceOptions
    pool: Workers


@takes(ExtractOptions)
def extract(
    inputs: PathLike | Iterable[PathLike], out: PathLike, **settings: Unpack[ExtractKeywords]
) -> dict[str, Path]:
    """Turns videos or pose files into feature files, and returns them by name. Finished ones are kept.

    Args:
        inputs: Videos or pose files, and folders of them.
        out: The folder for each video's <name>.npy, which is (frames, features), and <name>.features.json.
    """
    options = ExtractOptions.of(settings)
    videos = named_recordings(inputs, VIDEO_SUFFIXES, as_poses=False)
    paths = list(videos.values())
    skeleton, fps = None, None
    are_poses = any(not is_video(path) and is_pose_file(path) for path in paths)
    if are_poses or (reads_poses(options.features.encoder) and (options.skeleton.given() or need_own_skeleton(paths))):
        skeleton = find_skeleton(paths, options.fps, options.skeleton)
        fps = read_posed(paths[0], options.fps).rate
    jobs = {name: (video, Path(out, f"{name}.npy").resolve()) for name, video in videos.items()}
    sharing = sharing_for((video for video, target in jobs.values() if not target.exists()), options.where.device)
    return dict(run_jobs(_Extractor(options, skeleton, fps), jobs, "Extracting features", options.pool, sharing))


@dataclass
class _Extractor:
    """Loads its encoder where it first runs, so that workers are sent only a name."""

    options: ExtractOptions
    skeleton: Skeleton | None
    fps: float | None

    @cached_property
    def views(self) -> Views:
        try:
            encoding = self.options.features
            return load_views(encoding.encoder, encoding.rate, self.options.where.device, self.skeleton, self.fps)
        except ActlineError as error:
            raise Hopeless(str(error)) from error

    def __call__(self, job: tuple[Path, Path]) -> Path:
        video, target = job
        refuse_foreign(target, read_facts)
        values = None
        with suppress(ActlineError):  # a copy that was cut short is made again
            values = open_array(target)
        if values is not None:
            facts = read_facts(target)
            if feature_facts(video, self.views, self.options.fps).items() <= facts.items() and has_all_rows(
                values, facts
            ):
                return target
            refuse_existing(target, overwrite=self.options.replacing.overwrite)
            del values  # Windows replaces no file that is mapped
        source = feature_file(video, self.views, self.options.fps)
        with atomic(target) as temporary:
            shutil.copyfile(source, temporary)
            # An array never stands beside another's facts, at whatever moment this is killed.
            target.unlink(missing_ok=True)
            write_facts(target, read_facts(source))
        return target
