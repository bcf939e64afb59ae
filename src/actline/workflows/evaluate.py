"""Scoring predictions against the truth."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from actline import metrics
from actline.datasets.labels import find_labels, is_slightly_off, overlap_problems, read_labels
from actline.datasets.options import DataOptions
from actline.datasets.splits import choose_split, find_splits
from actline.errors import ActlineError, Problems, problems_of
from actline.files import PathLike
from actline.formats import ReadOptions, read_annotations
from actline.names import NameIndex, listing, video_name
from actline.timeline import MODEL_SOURCE, Timeline, to_frame

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Comparison:
    """Some videos' truth and predictions, in the same order, and their scores."""

    truth: list[Timeline]
    predicted: list[Timeline]
    scores: metrics.Scores

    @classmethod
    def of(cls, pairs: Sequence[tuple[Timeline, Timeline]], background: Collection[str] = ()) -> "Comparison":
        """Scores pairs of truth and prediction."""
        scores = metrics.score(metrics.count(truth, predicted, background) for truth, predicted in pairs)
        return cls([pair[0] for pair in pairs], [pair[1] for pair in pairs], scores)

    def write_report(self, path: PathLike, title: str) -> None:
        """Writes a self-contained HTML page."""
        from actline.report import write_report

        write_report(path, self.predicted, self.truth, title=title, scores=self.scores)


def evaluate(truth: PathLike, predicted: PathLike, *, split: int | None = None, **settings: Any) -> Comparison:
    """Scores predictions over the truth's extent.

    Args:
        truth: An annotation file, a folder of them, or a data folder.
        predicted: An annotation file or a folder of them.
        split: Score exactly this split's test videos. By default, every video that has both truth and a prediction.
        **settings: Any flag of `actline evaluate`, such as `fps=15`.

    Example:
        actline.evaluate("data", "predictions").scores.f1[50]
    """
    options, problems, given = DataOptions.of(settings), list[str](), Path(truth)
    source = find_labels(given) or given
    root = given.parent if given.name.lower() == "groundtruth" else given
    timelines, _ = read_labels(source, root, options, problems)
    truths = {video_name(t.video) or source.stem: t for t in timelines if any(s.source != MODEL_SOURCE for s in t)}
    try:
        guesses = read_annotations(predicted, ReadOptions(fps=options.fps, track=options.track))
    except ActlineError as error:
        problems += problems_of(error)
    if problems or not truths:
        raise Problems(problems or [f"{truth} holds no labels."])
    wanted = (
        None if split is None else choose_split(find_splits(root, truths, options.group, problems), split, root).test
    )
    found = _pair(truths, guesses, Path(predicted), wanted, problems)

    pairs = []
    for name, guess in found.items():
        problems += overlap_problems(guess) if options.overlaps is None else []
        try:
            pair = truths[name], _aligned(name, truths[name], guess, options.fps)
            true, guess = (replace(timeline, video=name).flattened(options.overlaps or "later") for timeline in pair)
            pairs.append((true, guess))
        except ActlineError as error:
            problems += problems_of(error)
    if problems:
        raise Problems(dict.fromkeys(problems))
    return Comparison.of(pairs, options.background)


def _pair(
    truths: dict[str, Timeline], guesses: list[Timeline], source: Path, wanted: list[str] | None, problems: list[str]
) -> dict[str, Timeline]:
    """Returns the predictions by their truth's name."""
    index, found, strangers = NameIndex(truths), dict[str, Timeline](), []
    for guess in guesses:
        name = index.find(guess.video or source.stem)
        if (
            name is None
            and len(truths) == len(guesses) == 1
            and not (guess.video and next(iter(truths.values())).video)
        ):
            (name,) = truths
        if name is None:
            strangers.append(guess.video or source.stem)
        elif name in found:
            problems.append(f"{source} predicts {name} twice, as {found[name].video} and {guess.video}. Keep one.")
        elif wanted is None or name in wanted:
            found[name] = guess
    missing = [name for name in wanted or truths if name not in found]
    if not found or (wanted and missing):
        problems.append(f"{source} has no prediction for {listing(missing)}. Predict them, or check the names.")
    elif missing:
        log.warning("Scoring %d of %d videos. No prediction for: %s.", len(found), len(truths), listing(missing))
    if strangers:
        log.warning("Not scored, for lack of truth: %s.", listing(strangers))
    return dict(sorted(found.items()))


def _aligned(name: str, truth: Timeline, guess: Timeline, fps: float | None) -> Timeline:
    """Checks a prediction's length against a truth of known length, and carries its last label to the end."""
    if truth.unit != guess.unit:
        raise ActlineError(f"The truth is in {truth.unit}, and the predictions are in {guess.unit}. Pass --fps.")
    rate = 1 if truth.unit == "frames" else fps
    if truth.duration is None or rate is None or not guess:
        return guess
    expected, frames = to_frame(truth.extent, rate), to_frame(guess.extent, rate)
    # A list of actions may simply stop before the video does; frames, and a model's segments, go to the end.
    covers_all = guess.duration is not None or guess[-1].confidence is not None
    if frames == expected or (frames < expected and not covers_all):
        return guess
    if not is_slightly_off(frames, expected):
        raise ActlineError(
            f"{name}: {frames} frames are predicted and {expected} labelled. They are of another video or another "
            "rate: bring the predictions to the labels' rate."
        )
    log.warning("%s: %d frames are predicted and %d labelled; aligned to the labels.", name, frames, expected)
    last = replace(guess[-1], end=max(truth.extent, guess.extent))
    return replace(guess, segments=(*guess[:-1], last), duration=truth.extent)
