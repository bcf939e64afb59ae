"""Bringing predictions and their truth together: by video, to one length, and track by track."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from actline.core.errors import ActlineError, Problems, noting, raise_any
from actline.core.grid import to_frame
from actline.core.names import VIDEO_SUFFIXES, NameIndex, listing, named_files, spelling_key, video_name
from actline.core.timeline import OverlapRule, Timeline
from actline.data.coverage import settle_unlabelled, watched
from actline.data.labels import IF_WATCHED, find_labels, is_slightly_off, no_labels, read_classes, read_labels
from actline.data.matching import match
from actline.data.options import DataOptions, ScoringOptions
from actline.data.recording import video_recording
from actline.data.splits import choose_split, find_splits
from actline.formats import read_annotations
from actline.formats.mstcn import find_part
from actline.formats.reading import on_track
from actline.metrics import Comparison, whole
from actline.metrics.subjects import named_alike

log = logging.getLogger(__name__)

Annotations = Path | Sequence[Timeline]


def compare(truth: Annotations, predicted: Annotations, options: DataOptions, scoring: ScoringOptions) -> Comparison:
    """Scores predictions over whole recordings. A folder of truth may hold the videos, which tell their lengths."""
    problems: list[str] = []
    root = source = Path("the truth")
    if isinstance(truth, Path):
        root = truth.parent if truth.name.lower() == "groundtruth" else truth
        source = options.labels or find_labels(truth) or truth
    timelines = read_labels(source, options.reading, problems) if isinstance(truth, Path) else list(truth)
    classes = read_classes(root, on_track(timelines, options.reading.track, source), options.reading.encoding, problems)
    with noting(problems):
        guesses = _predictions(predicted, options)
    raise_any(problems)

    timelines, guesses = scoring.renamed(timelines, guesses)
    if len(timelines) == len(guesses) == 1 and not timelines[0].video:
        timelines = [replace(timelines[0], video=guesses[0].video)]
    labelled = {video_name(timeline.video) or source.stem: timeline for timeline in timelines}
    found, strangers = match(guesses, labelled, predicted if isinstance(predicted, Path) else source, problems)
    found |= {video_name(guess.video): guess for guess in strangers}
    truths = watched(labelled, found, all_watched=options.meaning.all_watched)
    if not truths:
        raise ActlineError(no_labels(source, timelines))
    wanted = list(truths)
    if options.split is not None:
        wanted = choose_split(find_splits(root, truths, options.group, problems), options.split, root).test
    missing = [name for name in wanted if name not in found]
    if missing and (options.split is not None or missing == wanted):
        problems.append(f"There is no prediction for {listing(missing)}. Predict them, or check the names.")
    elif missing:
        log.warning(
            "Scoring %d of %d videos. No prediction for: %s.", len(wanted) - len(missing), len(wanted), listing(missing)
        )
    if without_truth := [name for name in found if name not in truths]:
        log.warning("Not scored, for lack of truth: %s. %s", listing(without_truth), IF_WATCHED)

    videos = named_files(root, VIDEO_SUFFIXES) if root.is_dir() and not find_part(root, "features") else {}
    index = NameIndex(videos)
    true_side, predicted_side = {}, {}
    for name in (name for name in wanted if name in found):
        with noting(problems):
            video = videos.get(index.find(name) or "")
            true_side[name], predicted_side[name] = _aligned(
                name, truths[name], found[name], video, options.reading.fps
            )
    raise_any(problems)
    true_side = settle_unlabelled(true_side, options.meaning.unlabelled)
    _check_labels(on_track(list(truths.values()), options.reading.track, source), guesses, listed=classes is not None)
    pairs = named_alike(
        list(
            zip(on_track(list(true_side.values()), options.reading.track, source), predicted_side.values(), strict=True)
        )
    )
    true, guessed = ({s.track for pair in pairs for s in pair[side] if s.is_action} for side in (0, 1))
    if true ^ guessed and any(true) and any(guessed):
        log.warning("Only one side has the tracks %s, so they count as mistakes.", listing(sorted(true ^ guessed)))
    overlaps = options.meaning.overlaps
    pairs = [(_on_their_own_terms(t, t.extent, overlaps), _on_their_own_terms(g, t.extent, overlaps)) for t, g in pairs]
    return Comparison.of(pairs, options.meaning.background, options.reading.fps, scoring.tolerance)


def _predictions(predicted: Annotations, options: DataOptions) -> list[Timeline]:
    fps, track = options.reading.fps, options.reading.track
    if isinstance(predicted, Path):
        return read_annotations(predicted, fps=fps, track=track)
    return on_track(list(predicted), track, Path("the prediction"))


def _aligned(
    name: str, truth: Timeline, guess: Timeline, video: Path | None, fps: float | None
) -> tuple[Timeline, Timeline]:
    """Puts both on one clock. Where the truth states its length, checks the prediction's and carries it to the end."""
    states_length = truth.duration is not None
    if fps:
        truth, guess = truth.in_seconds(fps), guess.in_seconds(fps)
    if video:
        truth = video_recording(name, video, truth).truth
        from actline.video import on_video_clock

        guess = on_video_clock(guess, video)
    if truth and truth.unit != guess.unit:
        raise ActlineError(f"The truth is in {truth.unit}, and the predictions are in {guess.unit}. Pass --fps.")
    truth = replace(whole(truth, guess), video=name, unit=guess.unit)
    guess = replace(guess, video=name)
    rate = 1 if truth.unit == "frames" else fps
    if not states_length or rate is None or not guess:
        return truth, guess
    expected, frames = to_frame(truth.extent, rate), to_frame(guess.extent, rate)
    # A list of actions may simply stop before the video does; frames, and a model's segments, go to the end.
    covers_all = guess.duration is not None or guess[-1].confidence is not None
    if frames == expected or (frames < expected and not covers_all):
        return truth, guess
    if not is_slightly_off(frames, expected):
        raise ActlineError(
            f"{name}: {frames} frames are predicted and {expected} labelled. They are of another video or another "
            "rate: bring the predictions to the labels' rate."
        )
    log.warning("%s: %d frames are predicted and %d labelled; aligned to the labels.", name, frames, expected)
    return truth, guess.having(replace(s, end=max(truth.extent, s.end)) if s.end == guess.extent else s for s in guess)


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
            "They share none. Check the files, or match the names with --rename OLD=NEW."
        )


def _on_their_own_terms(timeline: Timeline, extent: float, overlaps: OverlapRule | None) -> Timeline:
    """Applies the user's `--overlaps` to each track."""
    if overlaps is None:
        return timeline
    tracks = {segment.track for segment in timeline if segment.is_action} or {""}
    whole_video = replace(timeline, duration=extent)
    return whole_video.having(
        s for track in tracks for s in whole_video.only(track).one_at_a_time(overlaps).changed(track=track)
    )
