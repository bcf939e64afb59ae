"""The report of an evaluation."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from actline.files import PathLike
from actline.formats.clips import Clip
from actline.report.recognition import write_recognition_report

if TYPE_CHECKING:
    from actline.recognition.novel import Domain
    from actline.workflows.clips_evaluate import Evaluation

_CLIPS = 24


def write_clips_report(
    path: PathLike, evaluation: "Evaluation", title: str, model: Path | None = None, clips: Sequence[Clip] = ()
) -> None:
    """Writes the scores, and what the model's generator makes of some of the clips if it has one."""
    domains = _domains(model, clips) if model and model.is_dir() else []
    write_recognition_report(path, evaluation.summary(), evaluation.predictions, domains, title=title)


def _domains(model: Path, clips: Sequence[Clip]) -> list["Domain"]:
    from actline.modalities.footage import Footage
    from actline.recognition.generator import GENERATOR
    from actline.recognition.novel import describe_domains
    from actline.recognition.recogniser import Recogniser
    from actline.training.folder import is_finished
    from actline.workflows.clips_footage import prepare_all

    if not is_finished(model / GENERATOR):
        return []
    settings = Recogniser.load(model, "cpu").settings
    by_label = [[clip for clip in clips if clip.label == label] for label in sorted({clip.label for clip in clips})]
    in_turn = [clip for turn in itertools.zip_longest(*by_label) for clip in turn if clip]
    prepared = prepare_all({clip.name: clip.path for clip in in_turn[:_CLIPS]}, settings)
    footage = [one for one in prepared.values() if isinstance(one, Footage)]
    return describe_domains(model, settings, footage) if footage else []
