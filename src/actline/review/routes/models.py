"""The state of the review, its models and their training."""

import heapq
from typing import Any

from flask import Blueprint, abort, request

from actline.review.learner import check_model
from actline.review.routes.shared import MOST_FOUND, Review, entry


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
        by_name = f"by name ({', '.join(store.folder.noted('names'))})" if store.folder.noted("names") else None
        return {
            "videos": [
                {"name": name, "reviewed": own.reviewed, "revision": own.revision, "left_out": name in left_out}
                for name, own in list(store.summaries.items())
            ],
            "labels": store.palette.shown(),
            "track": store.track,
            "folder": str(store.folder.path),
            "model": versions.current.name if versions.current else by_name,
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
            {"video": name, **entry(s)} for _, name, s in heapq.nlargest(MOST_FOUND, found, key=lambda doubt: doubt[0])
        ]

    @routes.post("/training")
    def retrain() -> dict[str, Any]:
        learner.retrain()
        return learner.status() or {}

    @routes.delete("/training")
    def cancel() -> dict[str, Any]:
        learner.cancel()
        return {}

    @routes.post("/names")
    def suggest_by_name() -> dict[str, Any]:
        predictor.suggest_by_name(name for name in request.args.get("names", "").split(",") if name.strip())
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
