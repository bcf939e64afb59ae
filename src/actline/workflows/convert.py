"""Converting annotations from one format to another."""

import re
from pathlib import Path
from typing import Any

from actline.errors import ActlineError
from actline.files import PathLike, refuse_existing
from actline.formats import ReadOptions, read_annotations
from actline.formats.writing import WRITERS, plan_file, writer_for
from actline.names import video_name


def convert(
    source: PathLike, out: PathLike, *, format: str | None = None, overwrite: bool = False, **options: Any
) -> list[Path]:
    """Converts annotations, keeping all tracks, overlaps and point events, and returns the files written.

    Args:
        source: An annotation file in any format, or a folder of them.
        out: A file, or a folder for one file a video. Where the format holds one video and there are several,
            `labels.eaf` stands for the folder `labels`.
        format: A name in `actline.formats.WRITERS`. By default `out`'s suffix decides, and a folder gets CSV.
        overwrite: Replace files that exist.
        **options: Those of `ReadOptions`, such as `fps` and `track`.
    """
    settings, target = ReadOptions.of(options), Path(out)
    folder = target.is_dir() or not target.suffix
    format = format or ("csv" if folder else None)
    writer = writer_for(target, format)
    timelines = read_annotations(source, settings)
    if not timelines:
        raise ActlineError(f"{source} holds no segments.")
    if folder or (len(timelines) > 1 and not writer.many):
        root = target if folder else target.with_suffix("")
        files = [(root / (_safe(t.video or Path(source).stem) + writer.suffix), [t]) for t in timelines]
        format = next(name for name, known in WRITERS.items() if known is writer)
    else:
        files = [(target, timelines)]
    if len({str(path).casefold() for path, _ in files}) < len(files):
        raise ActlineError(f"Two videos in {source} would get the same file name. Rename one, or write one CSV file.")
    planned = [plan_file(members, path, format, fps=settings.fps) for path, members in files]
    for file in planned:
        refuse_existing(file.path, overwrite=overwrite)
    for file in planned:
        file.write(named=file.path == target)
    return [path for path, _ in files]


def _safe(video: str) -> str:
    """Returns a relative path that stays inside the folder, whatever the video is called."""
    parts = (re.sub(r'[\x00-\x1f<>:"|?*]', "_", part).lstrip(". ") for part in video_name(video).split("/"))
    return "/".join(filter(None, parts)) or "video"
