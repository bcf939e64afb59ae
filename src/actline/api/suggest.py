"""First timelines from the actions' names."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

from actline.api.outputs import Outputs, ResultOptions
from actline.core.errors import noting, raise_any
from actline.core.files import PathLike
from actline.core.keywords import SuggestKeywords
from actline.core.labels import BACKGROUND
from actline.core.names import VIDEO_SUFFIXES, named_inputs
from actline.core.settings import Settings, takes
from actline.core.timeline import Timeline
from actline.segmentation.heads import Head
from actline.segmentation.names import NAMING_MODEL, checked_names
from actline.training.options import DeviceOptions


class SuggestOptions(Settings):
    """The model."""

    model: str = NAMING_MODEL
    """A SigLIP model on the hub or in a folder. The default downloads 1.5 GB once."""
    results: ResultOptions
    where: DeviceOptions


@takes(SuggestOptions)
def suggest(
    videos: PathLike | Iterable[PathLike],
    actions: str | Iterable[str],
    out: PathLike | None = None,
    **settings: Unpack[SuggestKeywords],
) -> list[Timeline]:
    """Guesses timelines from the actions' names, without any labels. Time that fits none of them is background.

    Args:
        videos: Videos, and folders of them.
        actions: What a person may be doing, in English, such as eating or "using a phone".
        out: The folder for the timelines, one file a video.

    Raises:
        Problems: After all the other videos are done, if any could not be.
    """
    options = SuggestOptions.of(settings)
    names = checked_names(actions)
    recordings = named_inputs(videos, VIDEO_SUFFIXES)
    outputs = Outputs.of(out, recordings, [*names, BACKGROUND], options.results)
    from actline.segmentation.naming import Namer

    namer = Namer(names, options.model, options.where.device)
    timelines = []
    problems: list[str] = []
    for name, path in recordings.items():
        with noting(problems):
            timeline = replace(namer.predict(path), video=name)
            outputs.write_one(timeline, path, [Head(namer.labels)], None)
            timelines.append(timeline)
    outputs.write_all(timelines, problems, {})
    raise_any(problems)
    return timelines
