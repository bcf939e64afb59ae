"""Converting annotations from one format to another."""

import logging
from pathlib import Path
from typing import Unpack

from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.keywords import ConvertKeywords
from actline.core.names import safe_name, video_name
from actline.core.settings import Settings, takes
from actline.formats import read_annotations
from actline.formats.catalogue import writer_for
from actline.formats.options import OutputOptions, ReadOptions
from actline.formats.writing import plan_file

log = logging.getLogger(__name__)


class ConvertOptions(Settings):
    reading: ReadOptions
    output: OutputOptions


@takes(ConvertOptions)
def convert(source: PathLike, out: PathLike, **settings: Unpack[ConvertKeywords]) -> list[Path]:
    """Converts annotations between formats, keeping tracks, overlaps and point events. Returns the files.

    Args:
        source: An annotation file in any format, or a folder of them.
        out: A file, or a folder for one file a video. Where the format holds one video and there are several,
            labels.eaf stands for the folder labels.
    """
    options = ConvertOptions.of(settings)
    target = Path(out)
    is_folder = target.is_dir() or not target.suffix
    writer = writer_for(target, options.output.format or ("csv" if is_folder else None))
    if not (timelines := read_annotations(source, options.reading)):
        raise ActlineError(f"{source} holds no segments.")
    contents = [(target, timelines)]
    if is_folder or (len(timelines) > 1 and not writer.many):
        root = target if is_folder else target.with_suffix("")
        contents = [(root / (_safe(t.video or Path(source).stem) + writer.suffix), [t]) for t in timelines]
    if len({str(path).casefold() for path, _ in contents}) < len(contents):
        raise ActlineError(f"Two videos in {source} would get the same file name. Rename one, or write one CSV file.")
    actions = {(s.subject, s.track, s.label): s for timeline in timelines for s in timeline}.values()
    files = [plan_file(members, path, writer, options.output.fps, actions) for path, members in contents]
    for file in files:
        file.check(overwrite=options.output.replacing.overwrite)
    if all(file.path.exists() for file in files) and not options.output.replacing.overwrite:
        log.info("%s already holds this. Only a change would need --overwrite.", out)
    for file in files:
        file.write(named=file.path == target)
    return [file.path for file in files]


def _safe(video: str) -> str:
    """Returns a relative path that stays inside the folder, whatever the video is called."""
    parts = map(safe_name, video_name(video).split("/"))
    return "/".join(filter(None, parts)) or "video"
