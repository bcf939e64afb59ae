"""A recording's pictures, frame times and figures."""

from typing import Any

from flask import Blueprint, Response, abort, request, send_file

from actline.review.jobs import Job
from actline.review.routes.shared import Review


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
