"""Writing videos' poses, and previews of their modalities."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from actline.cache import holding
from actline.files import PathLike, keep_copy, refuse_existing, refuse_foreign
from actline.formats.poses import find_poses, write_poses
from actline.modalities.footage import prepare
from actline.modalities.preview import preview_frames
from actline.modalities.track import estimate_poses
from actline.modalities.view import View
from actline.names import VIDEO_SUFFIXES, named_inputs
from actline.video import probe, write_video
from actline.workflows.workers import Workers, run_jobs

_Job = tuple[Path, Path]


def preview_clips(inputs: Iterable[PathLike], out: PathLike, *, overwrite: bool = False, **view: Any) -> list[Path]:
    """Writes `<name>.modalities.mp4` for each video: its modalities side by side. `view` holds `View` settings."""
    return _for_each(partial(_preview, View.of(view)), inputs, Path(out), ".modalities.mp4", overwrite, Workers.of())


def estimate_clip_poses(
    inputs: Iterable[PathLike], out: PathLike, *, overwrite: bool = False, **workers: Any
) -> list[Path]:
    """Writes `<name>.json` for each video: the estimated pose in every frame, in AlphaPose's format."""
    return _for_each(_poses, inputs, Path(out), ".json", overwrite, Workers.of(workers))


def _for_each(
    work: Callable[[_Job], Path], inputs: Iterable[PathLike], out: Path, suffix: str, overwrite: bool, workers: Workers
) -> list[Path]:
    jobs = {
        name: (video, out.absolute() / f"{name}{suffix}")
        for name, video in named_inputs(inputs, VIDEO_SUFFIXES).items()
    }
    for _, target in workers.share(jobs).values():
        refuse_existing(target, overwrite=overwrite)
    return [path for _, path in run_jobs(work, jobs, "Reading the videos", workers)]


@holding()
def _preview(view: View, job: _Job) -> Path:
    video, target = job
    refuse_foreign(target)
    write_video(target, preview_frames(prepare(video, view, find_poses(video)), view), view.rate or probe(video).fps)
    return target


def _poses(job: _Job) -> Path:
    video, target = job
    joints, info = estimate_poses(video), probe(video)
    joints[..., :2] *= min(info.width, info.height)
    if target.exists():
        keep_copy(target)
    write_poses(target, joints)
    return target
