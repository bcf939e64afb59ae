"""Several encoders as views of one recording. Their rows stand side by side, on one time grid."""

from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from actline.core.poses import Skeleton
from actline.encoders.base import Encoder, FeatureRow
from actline.encoders.skeleton import SKELETON_VIEWS
from actline.video import Form, Frame


class Views:
    """One encoder or more.

    Args:
        rate: Rows a second. By default, that of the quickest encoder. A much slower one repeats its rows.
        skeleton: Adds the views of a pose file with these points, after the encoders'. Then there may be no encoder.

    Attributes:
        forms: How each encoder wants its frames.
    """

    def __init__(
        self, encoders: Sequence[Encoder], rate: float | None = None, skeleton: Skeleton | None = None
    ) -> None:
        self.encoders = encoders
        self.skeleton = skeleton
        self.identity = "+".join([*(encoder.identity for encoder in encoders), *[SKELETON_VIEWS] * bool(skeleton)])
        self.folders = [encoder.folder for encoder in encoders] + [None, None] * bool(skeleton)
        self.rate = float(rate or max(encoders, key=lambda encoder: (encoder.has_fixed_rate, encoder.rate)).rate)
        quickest = max((encoder.rate for encoder in encoders), default=0)
        self.forms = []
        for encoder in encoders:
            keeps_pace = encoder.has_fixed_rate or encoder.rate == quickest
            every = 1 if keeps_pace else max(1, round(self.rate / encoder.rate))
            self.forms.append(Form(encoder.short_side, encoder.grey, every, encoder.rough))


class ViewsEncoding:
    """All the views at work on one video. See `Encoding`.

    Attributes:
        widths: The features of each view, once there has been a row.
    """

    def __init__(self, views: Views, video: Path | None = None) -> None:
        self.widths: list[int] = []
        self._forms = views.forms
        self._encodings = [
            e.start(views.rate / f.every, video) for e, f in zip(views.encoders, views.forms, strict=True)
        ]
        self._waiting: list[deque[FeatureRow]] = [deque() for _ in views.encoders]
        self._pushed = self._given = 0

    def push(self, rows: Sequence[Mapping[Form, Frame]]) -> list[FeatureRow]:
        """Takes each row's frame in the forms that are due, and returns the rows that are now complete."""
        for encoding, form, waiting in zip(self._encodings, self._forms, self._waiting, strict=True):
            if frames := [row[form] for row in rows[-self._pushed % form.every :: form.every]]:
                waiting.extend(row for row in encoding.push(frames) for _ in range(form.every))
        self._pushed += len(rows)
        return self._complete()

    def finish(self) -> list[FeatureRow]:
        for encoding, form, waiting in zip(self._encodings, self._forms, self._waiting, strict=True):
            waiting.extend(row for row in encoding.finish() for _ in range(form.every))
        return self._complete()

    def _complete(self) -> list[FeatureRow]:
        rows = []
        while self._given < self._pushed and all(self._waiting):
            parts = [waiting.popleft() for waiting in self._waiting]
            self.widths = [len(part) for part in parts]
            rows.append(np.concatenate(parts))
            self._given += 1
        return rows
