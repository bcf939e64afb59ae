"""What the page can ask for. Videos are named, never given as paths, so only the chosen files can be reached."""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from flask import Blueprint, Response, abort, request, send_file

from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.names import reserved_spelling
from actline.core.timeline import Segment
from actline.review.edits import Edit
from actline.review.export import Exporter
from actline.review.jobs import Job
from actline.review.learner import Learner, check_model
from actline.review.predictor import Predictor
from actline.review.screen import Screen
from actline.review.store import Store
from actline.review.versions import Versions

_MOST_FOUND = 500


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


def label_routes(routes: Blueprint, review: Review) -> Blueprint:
    store = review.store

    @routes.get("/timeline")
    def timeline() -> dict[str, Any]:
        name = review.video()
        predicted = review.predictor.predicted(name)
        current, revision = store.read(name)
        history = store.history(name)
        steps = {"done": history.done, "undone": history.undone} if "history" in request.args else {}
        return {
            "revision": revision,
            "duration": current.duration,
            "segments": _listed(current),
            "predicted": _listed(predicted),
            **{
                key: [{"id": e.id, "remove": _listed(e.remove), "add": _listed(e.add)} for e in own]
                for key, own in steps.items()
            },
        }

    @routes.post("/timeline")
    def edit() -> dict[str, Any]:
        store.edit(review.video(), Edit.model_validate_json(request.get_data()))
        current, revision = store.read(review.video())
        return {"revision": revision, "segments": _listed(current)}

    @routes.get("/labels")
    def counts() -> dict[str, Any]:
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for progress in list(store.summaries.values()):
            for label, own in progress.spent.items():
                totals[label].update({"videos": 1, "segments": own.segments, "seconds": own.time})  # type: ignore[dict-item]
        return dict(totals)

    @routes.get("/labels/segments")
    def search() -> list[dict[str, Any]]:
        label = request.args["label"]
        names = [name for name, own in store.summaries.items() if label in own.spent]
        found = ((name, s) for name in names for s in store.stored(name) or () if s.label == label and not s.is_guess)
        return [{"video": name, **_entry(segment)} for name, segment in itertools.islice(found, _MOST_FOUND)]

    @routes.post("/labels")
    def change_label() -> dict[str, Any]:
        """Creates a label, gives it a key or, with `to`, renames or merges it."""
        label = _label("label")
        if "to" in request.args and label not in (BACKGROUND, _label("to")):
            store.rename(label, _label("to"))
            review.predictor.refresh()
        elif (key := request.args.get("key", type=int)) and label != BACKGROUND:
            store.palette.give_key(label, key)
        else:
            store.palette.add([label])
        return {}

    @routes.delete("/labels")
    def remove_label() -> dict[str, Any]:
        if any(_label("label") in own.spent for own in store.summaries.values()):
            raise ActlineError("That label is in use. Merge it into another first.")
        store.palette.remove(_label("label"))
        return {}

    @routes.get("/export")
    def export() -> Response:
        with_guesses = "guesses" in request.args
        if with_guesses and (waiting := review.predictor.waiting()):
            review.predictor.start_on_the_rest()
            return Response(f"Predicting {len(waiting)} more videos first.", 202, mimetype="text/plain")
        content = review.exporter.archive(request.args.get("format", "csv"), with_guesses=with_guesses)
        return Response(content, mimetype="application/zip")

    return routes


def media_routes(routes: Blueprint, review: Review) -> Blueprint:
    screen = review.screen

    def copy() -> Job:
        return screen.copy(review.video(), convert="convert" in request.args)

    @routes.get("/media")
    def media() -> dict[str, Any]:
        return copy().status() | {"has_pictures": not review.store.recordings.are_poses}

    @routes.get("/frames")
    def frames() -> Response:
        return Response(screen.times(review.video()).astype("<f8").tobytes(), mimetype="application/octet-stream")

    @routes.get("/video")
    def file() -> Response:
        path = copy().result or abort(404, "The video is not ready.")
        return send_file(path, "video/webm" if path.suffix.lower() in (".webm", ".mkv") else "video/mp4")

    @routes.get("/still")
    def still() -> Response:
        return Response(screen.still(review.video(), request.args.get("time", 0.0, float)), mimetype="image/jpeg")

    @routes.get("/figures")
    def figures() -> dict[str, Any]:
        first = max(request.args.get("first", 0, int), 0)
        return review.store.recordings.figures(review.video(), screen.times(review.video()), first)

    return routes


def model_routes(routes: Blueprint, review: Review) -> Blueprint:
    store, versions, predictor, learner = review.store, review.versions, review.predictor, review.learner

    @routes.get("/status")
    def status() -> dict[str, Any]:
        """Describes the review. Asking with a video has its prediction made, and then the others'."""
        prediction = None
        if "video" in request.args:
            prediction = predictor.predict(review.video())
            predictor.start_on_the_rest()
        left_out = store.folder.noted("left_out") or ()
        return {
            "videos": [
                {"name": name, "reviewed": own.reviewed, "revision": own.revision, "left_out": name in left_out}
                for name, own in list(store.summaries.items())
            ],
            "labels": store.palette.shown(),
            "track": store.track,
            "folder": str(store.folder.path),
            "model": versions.current and versions.current.name,
            "versions": versions.shown(),
            "prediction": prediction and prediction.status(),
            "unpredicted": len(predictor.waiting()),
            "training": learner.status(),
            "notices": review.notices,
            "formats": review.exporter.formats(),
        }

    @routes.get("/doubts")
    def doubts() -> list[dict[str, Any]]:
        """Lists the suggestions of all videos, those that would teach the model most first."""
        left_out = store.folder.noted("left_out") or ()
        found = [
            (worth, name, s)
            for name, own in list(store.summaries.items())
            if name not in left_out
            for worth, s in own.doubts
        ]
        return [
            {"video": name, **_entry(s)}
            for _, name, s in heapq.nlargest(_MOST_FOUND, found, key=lambda doubt: doubt[0])
        ]

    @routes.post("/training")
    def retrain() -> dict[str, Any]:
        learner.retrain()
        return learner.status() or {}

    @routes.delete("/training")
    def cancel() -> dict[str, Any]:
        learner.cancel()
        return {}

    @routes.post("/version")
    def switch() -> dict[str, Any]:
        models = dict(enumerate(versions.all()))
        model = models.get(request.args.get("number", -1, int)) or abort(404, "There is no such version.")
        check_model(model)
        versions.use(model)
        predictor.refresh()
        return {}

    @routes.route("/left-out", methods=["POST", "DELETE"])
    def leave_out() -> dict[str, Any]:
        others = [name for name in store.folder.noted("left_out") or () if name != review.video()]
        store.folder.note(left_out=others + [review.video()] * (request.method == "POST"))
        return {}

    return routes


def _label(key: str) -> str:
    label = reserved_spelling(request.args.get(key, "").strip())
    if label in ("", UNLABELLED):
        raise ActlineError("Give the label a name. To mark time as not reviewed, press U.")
    return label


def _entry(segment: Segment) -> dict[str, Any]:
    names = "start", "end", "label", "track", "confidence", "source"
    return {name: getattr(segment, name) for name in names} | ({"notes": segment.notes} if segment.notes else {})


def _listed(segments: Iterable[Segment]) -> list[dict[str, Any]]:
    return list(map(_entry, segments))
