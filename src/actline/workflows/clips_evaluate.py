"""Running a recogniser on videos, and scoring its predictions or a file of them."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from actline.cache import holding
from actline.errors import ActlineError
from actline.files import PathLike, refuse_existing
from actline.formats.clip_predictions import NOBODY, SHORT, UNREADABLE, Prediction, read_predictions
from actline.formats.clips import TEST, Clip, ClipOptions, read_clips
from actline.names import VIDEO_SUFFIXES, NameIndex, listing, named_inputs
from actline.progress import track
from actline.recognition.scores import Accuracy, accuracy
from actline.training.card import video_mark

if TYPE_CHECKING:
    from actline.recognition.recogniser import Recogniser

log = logging.getLogger(__name__)

NO_ANSWER = "(no answer)"
_MISSING = "no prediction"


@dataclass(frozen=True)
class Evaluation:
    """Scores per video and per chunk. A video without an answer counts as wrong, and as one chunk."""

    predictions: list[Prediction]
    videos: Accuracy
    chunks: Accuracy

    @classmethod
    def of(cls, predictions: Sequence[Prediction]) -> "Evaluation":
        videos = [(p.truth, p.label or NO_ANSWER) for p in predictions]
        chunks = [(p.truth, label or NO_ANSWER) for p in predictions for label in p.chunks or [p.label]]
        return cls(list(predictions), accuracy(*zip(*videos, strict=True)), accuracy(*zip(*chunks, strict=True)))

    def summary(self) -> dict[str, Any]:
        """Returns the scores as JSON values: per video at the top, and under "per_chunk"."""

        def named(scores: Accuracy) -> dict[str, Any]:
            rest = asdict(scores)
            return {"balanced_accuracy": rest.pop("balanced"), "accuracy": rest.pop("plain"), **rest}

        faults = {"unreadable": UNREADABLE, "nobody": NOBODY, "short": SHORT, "missing": _MISSING}
        counts = {name: sum(p.note == note for p in self.predictions) for name, note in faults.items()}
        return named(self.videos) | {"per_chunk": named(self.chunks)} | counts


def predict_clips(
    model: "PathLike | Recogniser", inputs: Iterable[PathLike] | PathLike, device: str = "auto"
) -> list[Prediction]:
    """Names the action in each video of some files and folders. An unreadable one gets the label "" and a note."""
    videos = named_inputs(inputs, VIDEO_SUFFIXES)
    return _predict(_loaded(model, device), videos)


def evaluate_clips(
    model: "PathLike | Recogniser",
    data: PathLike | None = None,
    *,
    report: PathLike | None = None,
    overwrite: bool = False,
    device: str = "auto",
    **options: Any,
) -> Evaluation:
    """Scores a recogniser, or a table of predictions, on a data set's test split, or on all of it if it has none.

    Args:
        model: A recogniser, its folder, or a table of predictions.
        data: The labelled clips. A table that has the true labels too needs none.
        report: An HTML file to write.
        overwrite: Replace that file.
        device: Where the recogniser runs.
        options: Any of `ClipOptions`.
    """
    reading, source = ClipOptions.of(options), Path(model) if isinstance(model, str | os.PathLike) else None
    if source and not source.exists():
        raise ActlineError(f"{source} does not exist. Give a recogniser's folder or a table of predictions.")
    if report:
        refuse_existing(report, overwrite=overwrite)
    if data is None and reading.given():
        raise ActlineError(f"--{next(iter(reading.given()))} is about the labelled clips. Give them as DATA.")
    clips = [] if data is None else scored_clips(data, reading)
    if source and source.is_file():
        predictions = _matched(read_predictions(source), clips) if clips else read_predictions(source)
        if unknown := [p.video for p in predictions if not p.truth]:
            raise ActlineError(f"{model} has no true label for {listing(unknown)}. Give the labelled clips as DATA.")
        evaluation = Evaluation.of(predictions)
    elif clips:
        evaluation = score_clips(_loaded(model, device), clips)
    else:
        raise ActlineError("Give the labelled clips to score the model on: actline clips evaluate MODEL DATA.")
    if report:
        from actline.workflows.clips_report import write_clips_report

        write_clips_report(report, evaluation, Path(data or str(source)).resolve().name, source, clips)
    return evaluation


def scored_clips(data: PathLike, options: ClipOptions) -> list[Clip]:
    """Returns the clips to score: the test split, unless there is none or the options name a split."""
    clips = read_clips(data, options)
    if options.names_split or not (tests := [clip for clip in clips if clip.split == TEST]):
        return clips
    if len(tests) < len(clips):
        log.info("Scoring the test split: %d of %d clips. --only split=NAME chooses another.", len(tests), len(clips))
    return tests


def score_clips(recogniser: "Recogniser", clips: Sequence[Clip]) -> Evaluation:
    """Scores a recogniser on every one of the clips."""
    unknown = sorted({clip.label for clip in clips} - set(recogniser.labels))
    if all(clip.label in unknown for clip in clips):
        raise ActlineError(
            f"The model knows {listing(recogniser.labels, 12)}, and the clips are of {listing(unknown, 12)}. "
            "Match their names with --correspondences."
        )
    if unknown:
        hint = f"--only 'label!={','.join(unknown)}'"
        log.warning(
            "The model was not trained on %s, so those clips count as wrong. %s omits them.", listing(unknown), hint
        )
    if seen := [clip.name for clip in clips if clip.path.is_file() and video_mark(clip.path) in recogniser.videos]:
        log.warning("The model has learned from %d of these clips, which flatters it: %s.", len(seen), listing(seen, 5))
    predictions = _predict(recogniser, {clip.name: clip.path for clip in clips})
    return Evaluation.of([p._replace(truth=clip.label) for p, clip in zip(predictions, clips, strict=True)])


def _loaded(model: "PathLike | Recogniser", device: str) -> "Recogniser":
    from actline.recognition.recogniser import Recogniser

    return model if isinstance(model, Recogniser) else Recogniser.load(model, device)


@holding()
def _predict(recogniser: "Recogniser", videos: Mapping[str, Path]) -> list[Prediction]:
    from actline.workflows.clips_footage import notice, prepare_all

    prepared = prepare_all(videos, recogniser.settings)
    predictions = [
        Prediction(name, "", note=UNREADABLE) if isinstance(footage, Exception) else recogniser.classify(footage, name)
        for name, footage in track(prepared.items(), "Recognising", len(prepared))
    ]
    no_label, by_pixels = "They get no label, which is scored as wrong", "They are judged by flow or RGB alone"
    for note, fault, treatment in (
        (UNREADABLE, "cannot be read", no_label),
        (NOBODY, "have nobody in them", by_pixels if recogniser.settings.pictures else no_label),
        (
            SHORT,
            f"are shorter than a window of {recogniser.settings.frames} frames",
            "They are padded with blank frames",
        ),
    ):
        notice([p.video for p in predictions if p.note == note], fault, treatment)
    return predictions


def _matched(predictions: Sequence[Prediction], clips: Sequence[Clip]) -> list[Prediction]:
    index = NameIndex(clip.name for clip in clips)
    found: dict[str, Prediction] = {}
    for prediction in predictions:
        if (name := index.find(prediction.video)) and found.setdefault(name, prediction) is not prediction:
            raise ActlineError(f"'{found[name].video}' and '{prediction.video}' are both {name}. Remove one.")
    if not found:
        raise ActlineError(f"No prediction is for any of the clips, such as {clips[0].name}. Check the videos' names.")
    if extra := len(predictions) - len(found):
        log.warning("%d predictions are for other videos, and are not scored.", extra)
    if missing := [clip.name for clip in clips if clip.name not in found]:
        log.warning("%d clips have no prediction, and count as wrong: %s.", len(missing), listing(missing))
    blank = Prediction("", "", note=_MISSING)
    return [found.get(clip.name, blank)._replace(video=clip.name, truth=clip.label) for clip in clips]
