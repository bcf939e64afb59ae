"""Videos to feature files."""

import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from actline.encoders.base import Encoder
from actline.encoders.extraction import feature_facts, feature_file
from actline.encoders.registry import DEFAULT, load_encoder
from actline.errors import ActlineError
from actline.files import PathLike, atomic, refuse_existing, refuse_foreign
from actline.formats.arrays import has_all_rows, open_array, read_facts, write_facts
from actline.names import VIDEO_SUFFIXES, named_inputs
from actline.workflows.options import ExtractOptions
from actline.workflows.workers import run_jobs


def extract(inputs: PathLike | Iterable[PathLike], out: PathLike, **settings: Any) -> dict[str, Path]:
    """Writes `<name>.npy`, `(frames, features)`, and `<name>.features.json` for each video. Finished ones are kept.

    Args:
        inputs: Videos, and folders of them.
        out: The folder to write in.
        **settings: Any flag of `actline extract`, such as `encoder="pose"`.

    Returns:
        The feature files by name.
    """
    options = ExtractOptions.of(settings)
    videos = named_inputs(inputs, VIDEO_SUFFIXES)
    jobs = {name: (video, Path(out, f"{name}.npy").resolve()) for name, video in videos.items()}
    extractor = _Extractor(options)
    if not options.ray:
        _ = extractor.encoder  # an encoder that cannot be loaded fails now, and not once for every video
    return dict(run_jobs(extractor, jobs, "Extracting features", options))


class _Extractor:
    """Loads its encoder where it first runs, so that workers are sent only a name."""

    def __init__(self, options: ExtractOptions) -> None:
        self.options = options

    @cached_property
    def encoder(self) -> Encoder:
        return load_encoder(self.options.encoder or DEFAULT, self.options.device)

    def __call__(self, job: tuple[Path, Path]) -> Path:
        video, target = job
        refuse_foreign(target, read_facts)
        if target.exists() and (values := _readable(target)) is not None:
            facts = read_facts(target)
            if feature_facts(video, self.encoder, self.options.rate).items() <= facts.items() and has_all_rows(
                values, facts
            ):
                return target
            refuse_existing(target, overwrite=self.options.overwrite)
        source = feature_file(video, self.encoder, self.options.rate)
        with atomic(target) as temporary:
            shutil.copyfile(source, temporary)
            # An array never stands beside another's facts, at whatever moment this is killed.
            target.unlink(missing_ok=True)
            write_facts(target, read_facts(source))
        return target


def _readable(path: Path) -> NDArray[np.floating] | None:
    try:
        return open_array(path)
    except ActlineError:
        return None
