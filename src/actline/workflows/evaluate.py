"""Scoring predictions against the truth."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from actline import metrics
from actline.datasets.coverage import settle_unlabelled
from actline.datasets.labels import IF_WATCHED, find_labels, is_slightly_off, no_labels, overlap_problems, read_labels
from actline.datasets.options import DataOptions
from actline.datasets.recording import video_recording
from actline.datasets.splits import choose_split, find_splits
from actline.errors import ActlineError, Problems, problems_of
from actline.files import PathLike
from actline.formats import ReadOptions, read_annotations
from actline.formats.mstcn import find_part
from actline.formats.reading import on_track
from actline.names import VIDEO_SUFFIXES, NameIndex, listing, named_files, spelling_key, video_name
from actline.timeline import Timeline, to_frame
from actline.video import on_video_clock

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
    """Scores predictions over whole recordings.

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
    timelines, classes = read_labels(source, root, options.model_copy(update={"overlaps": "later"}), problems)
    try:
        guesses = read_annotations(predicted, ReadOptions(fps=options.fps, track=options.track))
    except ActlineError as error:
        problems += problems_of(error)
    if problems:
        raise Problems(problems)
    labelled = {video_name(t.video) or source.stem: t for t in timelines}
    if options.all_watched:
        index = NameIndex(labelled)
        labelled |= {video_name(g.video): Timeline(unit=g.unit) for g in guesses if g.video and not index.find(g.video)}
    truths = {name: timeline.as_truth() for name, timeline in labelled.items() if timeline.is_watched}
    if not truths:
        raise ActlineError(no_labels(source, timelines))
    splits = {} if split is None else find_splits(root, truths, options.group, problems)
    wanted = None if split is None else choose_split(splits, split, root).test
    found = _pair(truths, guesses, Path(predicted), wanted, problems)
    videos = named_files(root, VIDEO_SUFFIXES) if root.is_dir() and not find_part(root, "features") else {}
    index, whole = NameIndex(videos), {}
    for name, guess in found.items():
        try:
            video = videos.get(index.find(name) or "")
            true = video_recording(name, video, truths[name]).truth if video else truths[name]
            guess = on_video_clock(guess, video) if video else guess
            true = true if true else replace(true, unit=guess.unit)
            found[name] = replace(
                _aligned(name, true, guess, options.fps, exact=bool(truths[name].duration)), video=name
            )
            whole[name] = replace(metrics.whole(true, guess), video=name)
        except ActlineError as error:
            problems += problems_of(error)
    if problems:
        raise Problems(dict.fromkeys(problems))
    true_side = on_track(list(settle_unlabelled(whole, options.unlabelled).values()), options.track, source)
    predicted_side = list(found.values())
    _check_labels(on_track(list(truths.values()), options.track, source), predicted_side, listed=classes is not None)
    pairs = _by_track(true_side, predicted_side)
    return Comparison.of([_one_at_a_time(*pair, options) for pair in pairs], options.background)


def _check_labels(truths: list[Timeline], guesses: list[Timeline], *, listed: bool) -> None:
    """Refuses predictions whose labels are not the truth's, or are spelled otherwise."""
    true, guessed = ({s.label for timeline in side for s in timeline if s.is_action} for side in (truths, guesses))
    spellings = {spelling_key(label): label for label in true}
    if not listed and (misspelled := [label for label in sorted(guessed - true) if spelling_key(label) in spellings]):
        raise Problems(
            f"The truth has '{spellings[spelling_key(label)]}', and the predictions have '{label}'. Spell them alike."
            for label in misspelled
        )
    if true and guessed and true.isdisjoint(guessed):
        raise ActlineError(
            f"The truth has the labels {listing(sorted(true))}, and the predictions have {listing(sorted(guessed))}. "
            "They share none. Check the files, or rename the labels."
        )


def _by_track(truths: list[Timeline], guesses: list[Timeline]) -> list[tuple[Timeline, Timeline]]:
    """Pairs the two sides. Where each has one track, or one has none, the tracks' names don't matter."""
    true, guessed = ({s.track for timeline in side for s in timeline if s.is_action} for side in (truths, guesses))
    if {""} in (true, guessed) or max(len(true), len(guessed)) < 2:
        truths, guesses = ([_without_tracks(timeline) for timeline in side] for side in (truths, guesses))
    elif true and guessed and true.isdisjoint(guessed):
        raise ActlineError(
            f"The truth has the tracks {listing(sorted(true))}, and the predictions have {listing(sorted(guessed))}. "
            "Each track is scored against its own, so name them alike."
        )
    elif true ^ guessed:
        log.warning("Only one side has the tracks %s, so they count as mistakes.", listing(sorted(true ^ guessed)))
    return list(zip(truths, guesses, strict=True))


def _without_tracks(timeline: Timeline) -> Timeline:
    return (
        replace(timeline, segments=tuple(replace(s, track="") for s in timeline)) if any(timeline.tracks) else timeline
    )


def _one_at_a_time(truth: Timeline, guess: Timeline, options: DataOptions) -> tuple[Timeline, Timeline]:
    """Returns both as spans that tile each track."""
    tracks = sorted({s.track for s in (*truth, *guess) if s.is_action}) or [""]
    sides = []
    for timeline in (truth, guess):
        lanes = {track: timeline.only(track) for track in tracks} if any(tracks) else {"": timeline}
        if options.overlaps is None and (faults := [f for lane in lanes.values() for f in overlap_problems(lane)]):
            raise Problems(faults)
        flat = {track: lane.flattened(options.overlaps or "later", truth.extent) for track, lane in lanes.items()}
        spans = (replace(s, track=track) if track else s for track, lane in flat.items() for s in lane)
        sides.append(replace(timeline, segments=tuple(spans), duration=truth.extent))
    return sides[0], sides[1]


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
        log.warning("Not scored, for lack of truth: %s. %s", listing(strangers), IF_WATCHED)
    return dict(sorted(found.items()))


def _aligned(name: str, truth: Timeline, guess: Timeline, fps: float | None, *, exact: bool) -> Timeline:
    """Checks a prediction's length against a truth of known length, and carries its last label to the end."""
    if truth.unit != guess.unit:
        raise ActlineError(f"The truth is in {truth.unit}, and the predictions are in {guess.unit}. Pass --fps.")
    rate = 1 if truth.unit == "frames" else fps
    if not exact or rate is None or not guess:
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
    if guess[-1].end < guess.extent:
        return replace(guess, duration=truth.extent)
    last = replace(guess[-1], end=max(truth.extent, guess.extent))
    return replace(guess, segments=(*guess[:-1], last), duration=truth.extent)
