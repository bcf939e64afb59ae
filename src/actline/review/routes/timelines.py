"""Reading, editing and exporting timelines."""

from typing import Any

from flask import Blueprint, Response, request

from actline.review.edits import Edit
from actline.review.routes.shared import Review, listed


def timeline_routes(routes: Blueprint, review: Review) -> Blueprint:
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
            "segments": listed(current),
            "predicted": listed(predicted),
            **{
                key: [{"id": e.id, "remove": listed(e.remove), "add": listed(e.add)} for e in own]
                for key, own in steps.items()
            },
        }

    @routes.post("/timeline")
    def edit() -> dict[str, Any]:
        store.edit(review.video(), Edit.model_validate_json(request.get_data()))
        current, revision = store.read(review.video())
        return {"revision": revision, "segments": listed(current)}

    @routes.get("/export")
    def export() -> Response:
        with_guesses = "guesses" in request.args
        if with_guesses and (waiting := review.predictor.waiting()):
            review.predictor.start_on_the_rest()
            return Response(f"Predicting {len(waiting)} more videos first.", 202, mimetype="text/plain")
        content = review.exporter.archive(request.args.get("format", "csv"), with_guesses=with_guesses)
        return Response(content, mimetype="application/zip")

    return routes
