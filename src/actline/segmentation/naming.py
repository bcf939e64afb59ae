"""Timelines from the actions' names alone: each frame gets the name whose captions fit it best."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from actline.core.grid import Floats, Pixels, runs
from actline.core.labels import BACKGROUND
from actline.core.progress import progress
from actline.core.timeline import MODEL_SOURCE, Segment, Timeline
from actline.encoders.captions import CaptionModel
from actline.segmentation.decoding import Viterbi, boundaries
from actline.video import Form, VideoReader, frame_edges, prefetch, probe

# These tell the actions apart. The plainer ones show, with them, whether any of the actions fits.
_IN_A_HOME = ["a person is {} in a room.", "a video of someone {} at home."]
_PLAIN = ["a photo of a person {}.", "a person {}", "{}", "this is a photo of a person who is {}."]
# "None of these" is somebody who does something else, or nobody. Each must win by so many logits.
_ANYBODY = ["a photo of a person.", "a person in a room."]
_NOBODY = ["an empty room.", "a room with nobody in it."]
_MARGINS = 1.25, 3.0
# A room suits some names in every frame, so each loses this share of its mean over the video. Were it all, a video of
# one action would get any name.
_CENTRING = 0.75
_ROWS_A_SECOND, _ROWS_A_LOOK, _LOOKS_AT_ONCE = 4, 4, 8
_SWITCH_COST = 2.0


class Namer:
    """Looks at a frame a second, and at those between two that it names differently.

    Attributes:
        labels: The actions as they were given, and then background.
    """

    def __init__(self, actions: Sequence[str], model: str, device: str) -> None:
        self.labels = [*actions, BACKGROUND]
        self._model = CaptionModel(model, device)
        words = [action.replace("_", " ").lower() for action in actions]
        groups = [
            [form.format(name) for form in forms] for forms in (_IN_A_HOME, _IN_A_HOME + _PLAIN) for name in words
        ]
        groups += [_ANYBODY, _NOBODY]
        vectors = self._model.of_captions([caption for group in groups for caption in group])
        means = np.array([own.mean(0) for own in np.split(vectors, np.cumsum(list(map(len, groups)))[:-1])])
        self._meanings = means / np.linalg.norm(means, axis=1, keepdims=True)

    def predict(self, video: Path) -> Timeline:
        duration = probe(video).duration
        beliefs = log_softmax(_logits(self._fits_of_rows(video, duration)), 1)
        search = Viterbi(_SWITCH_COST * (1 - np.eye(len(self.labels))))
        search.push(beliefs)
        chosen = np.array(search.finish())
        starts, ends = runs(chosen)
        changes = boundaries(beliefs, chosen, starts[1:]) / _ROWS_A_SECOND
        times = [0.0, *changes.round(3).clip(max=duration).tolist(), round(duration, 6)]
        segments = []
        for (start_s, end_s), start, end in zip(itertools.pairwise(times), starts, ends, strict=True):
            confidence = round(float(np.exp(beliefs[start:end, chosen[start]]).mean()), 4)
            segments.append(Segment(start_s, end_s, self.labels[chosen[start]], "", confidence, MODEL_SOURCE))
        return Timeline(segments, video.stem, times[-1])

    def _fits_of_rows(self, video: Path, duration: float) -> Floats:
        """Returns what `_fits` does for every row. A row that was not looked at lies between its neighbours."""
        seen: dict[int, Floats] = {}
        with progress(f"Looking at {video.name}", duration) as advance:
            for pictures in prefetch(self._blocks(video), 2):
                first, last = min(pictures), max(pictures)
                wanted = [row for row in (*range(first, last, _ROWS_A_LOOK), last) if row not in seen]
                while wanted:
                    seen |= zip(wanted, self._fits([pictures[row] for row in wanted]), strict=True)
                    named = dict(zip(seen, _logits(np.array(list(seen.values()))).argmax(1), strict=True))
                    pairs = itertools.pairwise(row for row in pictures if row in seen)
                    wanted = [(a + b) // 2 for a, b in pairs if b - a > 1 and named[a] != named[b]]
                advance((last - first) / _ROWS_A_SECOND)
        rows = sorted(seen)
        columns = np.transpose([seen[row] for row in rows])
        return np.column_stack([np.interp(range(rows[-1] + 1), rows, column) for column in columns])

    def _blocks(self, video: Path) -> Iterator[dict[int, Pixels]]:
        """Yields pictures by row. Each block begins with the last one of the block before."""
        block = {}
        form = Form(self._model.short_side, rough=True)
        for row, frames in enumerate(VideoReader(video, rate=_ROWS_A_SECOND).in_forms([form], frame_edges(video))):
            block[row] = frames[form].image
            if len(block) > _ROWS_A_LOOK * _LOOKS_AT_ONCE:
                yield block
                block = {row: block[row]}
        yield block

    def _fits(self, pictures: Sequence[Pixels]) -> Floats:
        """Returns each action's logit and, in the last column, by how much "none of these" beats them all."""
        logits = self._model.scale * self._model.of_pictures(pictures) @ self._meanings.T
        count = len(self.labels) - 1
        which, whether, none = np.split(logits, [count, 2 * count], 1)
        return np.column_stack([which, (none - _MARGINS).max(1) - whether.max(1)])


def _logits(fits: Floats) -> Floats:
    """Returns `(rows, labels)` for one video."""
    actions = fits[:, :-1] - _CENTRING * fits[:, :-1].mean(0)
    return np.column_stack([actions, actions.max(1) + fits[:, -1]])
