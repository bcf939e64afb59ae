"""Giving a ready-made model's actions the names that somebody's labels have for them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.names import spelling_key
from actline.core.timeline import Timeline

_RATE = 10
_LEAST_FRAMES, _LEAST_SHARE = 3, 1 / 3


def in_their_words(labels: Sequence[str], predicted: Sequence[Timeline], truths: Sequence[Timeline]) -> dict[str, str]:
    """Returns a new name for each of a model's labels that the truths don't use, if they follow a scheme of their own.

    They do if they give other names to at least two of its actions, for a third of their time. Keeping both names
    would set the model's memory against the new labels. Labels that only add an action, or a track, rename nothing.
    """
    used = {spelling_key(label) for truth in truths for label in truth.labels}
    unused = [label for label in labels if label != BACKGROUND and spelling_key(label) not in used]
    known = {spelling_key(label) for label in labels if label != BACKGROUND}
    if len({segment.track for truth in truths for segment in truth if segment.is_action}) > 1:
        return {}
    totals: Counter[str] = Counter()
    others: dict[str, Counter[str]] = defaultdict(Counter)
    for guess, truth in zip(predicted, truths, strict=True):
        for ours, theirs in zip(guess.to_frames(_RATE), truth.to_frames(_RATE), strict=False):
            if theirs != UNLABELLED:
                totals[theirs] += 1
                if ours in unused and spelling_key(theirs) not in known:
                    others[ours][theirs] += 1
    renamed = {ours: own.most_common(1)[0][0] for ours, own in others.items() if own.total() >= _LEAST_FRAMES}
    overall = sum(others.values(), Counter[str]())
    if len(totals) < 2 or len(renamed) < 2 or overall.total() < _LEAST_SHARE * totals.total():
        return {}
    return {label: str(renamed.get(label, overall.most_common(1)[0][0])) for label in unused}
