"""What all routes work on, and how they give segments."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from flask import abort, request

from actline.core.timeline import Segment
from actline.review.export import Exporter
from actline.review.learner import Learner
from actline.review.predictor import Predictor
from actline.review.screen import Screen
from actline.review.store import Store
from actline.review.versions import Versions

MOST_FOUND = 500


class Review(NamedTuple):
    """The parts of a running review, and the notices from its start."""

    store: Store
    versions: Versions
    predictor: Predictor
    learner: Learner
    screen: Screen
    exporter: Exporter
    notices: list[str]

    def video(self) -> str:
        """Returns the video that a request is about."""
        name = request.args.get("video", "")
        return name if name in self.store.summaries else abort(404, "That video is not under review.")


def entry(segment: Segment) -> dict[str, Any]:
    names = "start", "end", "label", "track", "confidence", "source"
    return {name: getattr(segment, name) for name in names} | ({"notes": segment.notes} if segment.notes else {})


def listed(segments: Iterable[Segment]) -> list[dict[str, Any]]:
    return list(map(entry, segments))
