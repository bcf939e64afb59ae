"""From segments to clips that can be watched."""

import itertools
import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Unpack

from pydantic import Field

from actline.core.cache import file_digest, key_digest
from actline.core.errors import ActlineError, noting, raise_any
from actline.core.files import PathLike, is_signed, refuse_existing, refuse_foreign
from actline.core.keywords import CutKeywords
from actline.core.names import VIDEO_SUFFIXES, listing, named_inputs, safe_name, spelling_key
from actline.core.settings import Replacing, Settings, takes
from actline.core.timeline import Timeline
from actline.core.workers import run_jobs
from actline.data.matching import match
from actline.data.timelines import TimelineOptions, Timelines, read_timelines
from actline.formats.options import ReadOptions
from actline.video import on_video_clock, probe, write_video
from actline.video.excerpt import Excerpter

log = logging.getLogger(__name__)


class CutOptions(Settings):
    """The clips."""

    label: tuple[str, ...] = ()
    """The action to cut out. May be repeated. By default, all."""
    pad: float = Field(0, ge=0)
    """Seconds to add before and after each segment."""
    reading: ReadOptions
    replacing: Replacing


@takes(CutOptions)
def cut(
    timelines: Timelines, videos: PathLike | Iterable[PathLike], out: PathLike, **settings: Unpack[CutKeywords]
) -> list[Path]:
    """Writes each chosen segment as a clip without sound, exact to the frame. Finished ones are kept.

    Args:
        timelines: An annotation file of people or a model, or a folder of them. In Python, also timelines.
        videos: Their videos, or a folder of them.
        out: The folder for each segment's <video>_<label>_<start>.mp4.
    """
    options = CutOptions.of(settings)
    read = read_timelines(timelines, TimelineOptions.of(options.reading.given(), {"unlabelled": "background"}))
    present = {s.label for timeline in read for s in timeline if s.is_action}
    if absent := [label for label in options.label if not any(label in timeline.labels for timeline in read)]:
        if spelling_key(absent[0]) in map(spelling_key, present):
            raise ActlineError(
                f"No segment is labelled '{absent[0]}'. The timelines have {listing(sorted(present), 30)}."
            )
        log.warning("No segment is labelled %s. The timelines have %s.", listing(absent), listing(sorted(present), 30))
    chosen = [timeline.where(lambda s: s.label in (options.label or present)) for timeline in read]
    files = named_inputs(videos, VIDEO_SUFFIXES)
    problems: list[str] = []
    found, strangers = match(filter(None, chosen), files, Path("the timelines"), problems)
    problems += [f"{t.origin}: '{t.video}' is not among the videos. Give its folder." for t in strangers]
    jobs = {name: (name, files[name], timeline) for name, timeline in found.items()}
    clips: list[Path] = []
    with noting(problems):
        for _, own in run_jobs(partial(_cut_video, Path(out), options), jobs, "Cutting", sharing="threads"):
            clips += own
    raise_any(problems)
    return clips


def _cut_video(out: Path, options: CutOptions, job: tuple[str, Path, Timeline]) -> list[Path]:
    name, video, timeline = job
    clips: list[Path] = []
    info = probe(video)
    with Excerpter(video) as excerpter:
        for segment in on_video_clock(timeline, video):
            if segment.start > info.duration:
                raise ActlineError(
                    f"{segment.origin}: '{segment.label}' starts after {video} ends. Check --unit and --fps."
                )
            numbers = excerpter.numbers(segment.start - options.pad, segment.end + options.pad)
            stem = safe_name(
                "_".join(filter(None, (name, segment.subject, segment.label[:80], f"{segment.start:08.2f}")))
            )
            names = (out / f"{stem}{f'_{number}' * (number > 1)}.mp4" for number in itertools.count(1))
            clips.append(clip := next(path for path in names if path not in clips))
            note = key_digest([file_digest(video), numbers.start, numbers.stop])
            refuse_foreign(clip)
            if not (clip.exists() and is_signed(clip, note)):
                refuse_existing(clip, overwrite=options.replacing.overwrite)
                write_video(clip, excerpter.read(numbers), info.fps, crf=18, note=note)
    return clips
