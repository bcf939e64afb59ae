"""What the page can ask for. Videos are named, never given as paths, so only the chosen files can be reached."""

import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, abort, request, send_file
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from actline.core.colours import BACKGROUND_COLOUR, colour, ink_on
from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND
from actline.core.timeline import Timeline
from actline.review.edits import Conflict, Edit
from actline.review.jobs import Job, Jobs
from actline.review.learner import Learner
from actline.review.media import frame_times, playable
from actline.review.store import Store

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# The system's table of types is not trusted: on some Windows machines it calls JavaScript plain text.
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PAGE_FILES = {path.name: path for path in Path(__file__).with_name("static").iterdir() if path.suffix in _PAGE_TYPES}


def make_app(store: Store, learner: Learner, copies: Jobs, key: str) -> Flask:
    """Builds the application, all of which is under the secret path `/key/`."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 64 * 2**20
    app.before_request(lambda: _guard(key))
    app.register_blueprint(_routes(store, learner, copies), url_prefix=f"/{key}")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    def refusal(text: object, status: int | None) -> Response:
        return Response(str(text), status, mimetype="text/plain")

    app.register_error_handler(HTTPException, lambda error: refusal(error.description, error.code))
    app.register_error_handler(Conflict, lambda error: refusal(error, 409))
    app.register_error_handler(ActlineError, lambda error: refusal(error, 400))
    app.register_error_handler(ValidationError, lambda _: refusal("That is not an edit. Reload the page.", 400))
    app.register_error_handler(OSError, lambda error: refusal(error, 503))
    return app


def _guard(key: str) -> None:
    """Keeps out other sites by their Origin, rebound names by their Host, and this machine's other users by the key."""
    if urlsplit(f"//{request.host}").hostname not in ("127.0.0.1", "localhost"):
        abort(403, "This server answers only as 127.0.0.1 or localhost.")
    if request.headers.get("Origin", f"http://{request.host}") != f"http://{request.host}":
        abort(403, "This server answers only its own page.")
    if not secrets.compare_digest(request.path.split("/")[1].encode(), key.encode()):
        abort(403, "Open the whole address that `actline review` printed.")


def _routes(store: Store, learner: Learner, copies: Jobs) -> Blueprint:
    routes = Blueprint("review", __name__)

    def video() -> str:
        name = request.args.get("video", "")
        return name if name in store.videos else abort(404, "That video is not under review.")

    def copy() -> Job:
        path = store.videos[video()]
        convert = "convert" in request.args

        def prepare() -> Path:
            frame_times(ready := playable(path, convert=convert))
            return ready.absolute()

        return copies.ask((path, convert), "Reading the video", prepare, wait_s=0.5)

    def ready_copy() -> Path:
        return copy().result or abort(404, "The video is not ready.")

    @routes.get("/")
    @routes.get("/<name>")
    def page(name: str = "index.html") -> Response:
        path = _PAGE_FILES.get(name) or abort(404)
        return send_file(path, _PAGE_TYPES[path.suffix])

    @routes.get("/api/status")
    def status() -> dict[str, Any]:
        """Describes the review. Asking with a video has its prediction made."""
        prediction = learner.predict(video()) if "video" in request.args else None
        return {
            "videos": [{"name": name, **vars(summary)} for name, summary in store.summaries.items()],
            "labels": _palette(store),
            "track": store.track,
            "folder": str(store.folder),
            "model": learner.model and learner.model.name,
            "prediction": prediction and prediction.status(),
            "training": learner.training and learner.training.status(),
        }

    @routes.get("/api/timeline")
    def timeline() -> dict[str, Any]:
        current, revision = store.read(video())
        predicted = _listed(learner.predicted(video()))
        return {
            "revision": revision,
            "duration": current.duration,
            "segments": _listed(current),
            "predicted": predicted,
        }

    @routes.post("/api/timeline")
    def edit() -> dict[str, Any]:
        store.change(video(), Edit.model_validate_json(request.get_data()).apply)
        current, revision = store.read(video())
        return {"revision": revision, "segments": _listed(current)}

    @routes.get("/api/media")
    def media() -> dict[str, Any]:
        return copy().status()

    @routes.get("/api/frames")
    def frames() -> Response:
        return Response(frame_times(ready_copy()).astype("<f8").tobytes(), mimetype="application/octet-stream")

    @routes.get("/api/video")
    def file() -> Response:
        path = ready_copy()
        return send_file(path, "video/webm" if path.suffix.lower() in (".webm", ".mkv") else "video/mp4")

    @routes.post("/api/training")
    def retrain() -> dict[str, Any]:
        return learner.retrain().status()

    @routes.delete("/api/training")
    def cancel() -> dict[str, Any]:
        if learner.training:
            learner.training.cancel()
        return {}

    return routes


def _palette(store: Store) -> list[dict[str, str]]:
    actions = (label for label in store.labels if label != BACKGROUND)
    colours = {label: colour(index) for index, label in enumerate(actions)} | {BACKGROUND: BACKGROUND_COLOUR}
    return [{"name": label, "colour": fill, "ink": ink_on(fill)} for label, fill in colours.items()]


def _listed(timeline: Timeline) -> list[dict[str, Any]]:
    names = "start", "end", "label", "track", "confidence", "source"
    return [{name: getattr(segment, name) for name in names} for segment in timeline]
