"""Finding a data folder's labels, and checking that they give one action at a time."""

import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

from actline.datasets.options import LabelOptions
from actline.errors import ActlineError, problems_of
from actline.formats import read_annotations
from actline.formats.mstcn import find_part, read_mapping
from actline.formats.reading import SUFFIXES, on_track
from actline.names import listing, spelling_key
from actline.timeline import Segment, Timeline

log = logging.getLogger(__name__)

IF_WATCHED = "If one was watched and holds no event, give it a row labelled background, or pass --all-watched."


def find_labels(folder: Path) -> Path | None:
    """Returns a data folder's `labels.csv`, else its `groundTruth` folder, else its one `labels.*` of any format."""
    if found := find_part(folder, "labels.csv") or find_part(folder, "groundTruth"):
        return found
    others = [path for suffix in sorted(SUFFIXES) if (path := find_part(folder, f"labels{suffix}"))]
    if len(others) > 1:
        raise ActlineError(f"{folder} has both {others[0].name} and {others[1].name}. Choose one with --labels.")
    return others[0] if others else None


def read_labels(
    path: Path, root: Path, options: LabelOptions, problems: list[str]
) -> tuple[list[Timeline], list[str] | None]:
    """Reads true labels of all tracks, and adds every fault to `problems`.

    Returns:
        The timelines that could be read, and the classes of `root`'s `mapping.txt`, if it has one.
    """
    timelines, classes, mapping = [], None, find_part(root, "mapping.txt")
    try:
        classes = read_mapping(mapping) if mapping else None
    except ActlineError as error:
        problems += problems_of(error)
    try:
        timelines = mark_predictions(read_annotations(path, options.model_copy(update={"track": None})))
        chosen = on_track(timelines, options.track, path)
    except ActlineError as error:
        problems += problems_of(error)
        timelines = chosen = getattr(error, "timelines", [])
    for timeline in chosen:
        if options.overlaps is None:
            problems += overlap_problems(timeline.as_truth())
        if classes is not None:
            unknown = {s.label: s for s in reversed(timeline) if s.is_action and s.is_known and s.label not in classes}
            problems += [
                f"{s.origin}: '{s.label}' is not in {mapping}. Correct it, or add it." for s in unknown.values()
            ]
    return timelines, classes


def mark_predictions(timelines: list[Timeline]) -> list[Timeline]:
    """Takes a video in which every segment has a confidence, and none a source, for a model's prediction."""
    scored = [bool(t) and all(s.confidence is not None and not s.source for s in t) for t in timelines]
    if any(scored):
        log.warning(
            "Every segment of %s has a confidence, so they are taken as a model's predictions. "
            "If they are a person's, remove the confidence column.",
            listing((timeline.video or "the video" for timeline in itertools.compress(timelines, scored)), 5),
        )
    return [t.as_guess() if is_scored else t for t, is_scored in zip(timelines, scored, strict=True)]


def no_labels(source: Path, timelines: list[Timeline]) -> str:
    """Says why annotations give nothing to learn from or to score against."""
    if any(segment.is_guess for timeline in timelines for segment in timeline):
        return (
            f"{source} holds only a model's predictions, and no person's labels. Accept them in `actline review`, or "
            "check them in a table and clear their source."
        )
    return f"{source} holds no labels of these recordings."


def overlap_problems(timeline: Timeline) -> Iterator[str]:
    """Describes each pair of labels that claim the same moment."""
    for first, second in timeline.overlaps():
        remedy = "Choose a track with --track" if first.track != second.track else "Change one"
        yield (
            f"{first.origin} ('{first.label}') and {second.origin} ('{second.label}') overlap, and a moment has one "
            f"action. {remedy}, or pass --overlaps later, shorter or combine."
        )


def spelling_problems(timelines: list[Timeline]) -> Iterator[str]:
    """Describes labels that differ only in letter case, width or a full stop, and would become classes of their own."""
    first: dict[str, Segment] = {}
    for label, segment in {s.label: s for timeline in reversed(timelines) for s in reversed(timeline)}.items():
        known = first.setdefault(spelling_key(label), segment)
        if known is not segment:
            yield (
                f"{known.origin} has '{known.label}' and {segment.origin} has '{label}'. Spell them alike or, if they "
                "are two actions, list all the labels in a mapping.txt."
            )


def is_slightly_off(frames: float, expected: float) -> bool:
    """Says whether two counts of one video's frames differ by no more than extractors ordinarily lose at the ends."""
    return abs(frames - expected) <= min(max(16, 0.005 * expected), max(1, 0.2 * expected))
