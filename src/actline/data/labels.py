"""Finding a data folder's labels, and checking their spelling."""

import itertools
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from actline.core.errors import ActlineError
from actline.core.names import listing, spelling_key
from actline.core.timeline import Segment, Timeline
from actline.formats import ReadOptions, read_annotations
from actline.formats.mstcn import find_part, read_mapping
from actline.formats.reading import SUFFIXES, on_track
from actline.formats.text import BadRows

log = logging.getLogger(__name__)

_SPELL_ALIKE = "Spell them alike or, if they are two actions, list all the labels in a mapping.txt."
IF_WATCHED = "If one was watched and holds no event, give it a row labelled background, or pass --all-watched."


def find_labels(folder: Path) -> Path | None:
    """Returns a data folder's `labels.csv`, else its `groundTruth` folder, else its one `labels.*` of any format."""
    if found := find_part(folder, "labels.csv") or find_part(folder, "groundTruth"):
        return found
    others = [path for suffix in sorted(SUFFIXES) if (path := find_part(folder, f"labels{suffix}"))]
    if len(others) > 1:
        raise ActlineError(f"{folder} has both {others[0].name} and {others[1].name}. Choose one with --labels.")
    return others[0] if others else None


def read_labels(path: Path, options: ReadOptions, problems: list[str]) -> list[Timeline]:
    """Reads true labels of all tracks as far as they can be read, and adds every fault to `problems`."""
    try:
        timelines = mark_predictions(read_annotations(path, options.changed(track=None)))
    except BadRows as error:
        problems += error.problems
        return error.timelines
    on_track(timelines, options.track, path)
    return timelines


def read_classes(
    root: Path, timelines: Iterable[Timeline], encoding: str | None, problems: list[str]
) -> list[str] | None:
    """Returns the classes of a data folder's `mapping.txt`, if it has one, and checks the labels against them."""
    if not (mapping := find_part(root, "mapping.txt")):
        return None
    classes = read_mapping(mapping, encoding)
    for timeline in timelines:
        unknown = {s.label: s for s in reversed(timeline) if s.is_action and s.is_known and s.label not in classes}
        problems += [f"{s.origin}: '{s.label}' is not in {mapping}. Correct it, or add it." for s in unknown.values()]
    return classes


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


def spelling_problems(timelines: list[Timeline], remedy: str = _SPELL_ALIKE) -> Iterator[str]:
    """Describes labels that differ only in letter case, width or a full stop, and would become classes of their own."""
    first: dict[str, Segment] = {}
    for label, segment in {
        s.label: s for timeline in reversed(timelines) for s in reversed(timeline) if s.is_known
    }.items():
        known = first.setdefault(spelling_key(label), segment)
        if known is not segment:
            yield (f"{known.origin} has '{known.label}' and {segment.origin} has '{label}'. {remedy}")


def is_slightly_off(frames: float, expected: float) -> bool:
    """Says whether two counts of one video's frames differ by no more than extractors ordinarily lose at the ends."""
    return abs(frames - expected) <= min(max(16, 0.005 * expected), max(1, 0.2 * expected))
