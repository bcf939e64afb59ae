"""The web application: its guards, its page and its routes."""

import secrets
from pathlib import Path
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, abort, request, send_file
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from actline.core.errors import ActlineError
from actline.review.edits import Conflict
from actline.review.routes.labels import label_routes
from actline.review.routes.media import media_routes
from actline.review.routes.models import model_routes
from actline.review.routes.shared import Review
from actline.review.routes.timelines import timeline_routes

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


def make_app(review: Review, key: str) -> Flask:
    """Builds the application, all of which is under the secret path `/key/`."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 64 * 2**20
    app.before_request(lambda: _guard(key))
    for routes in timeline_routes, label_routes, media_routes, model_routes:
        app.register_blueprint(routes(Blueprint(routes.__name__, __name__), review), url_prefix=f"/{key}/api")

    @app.get(f"/{key}/")
    @app.get(f"/{key}/<name>")
    def page(name: str = "index.html") -> Response:
        path = _PAGE_FILES.get(name) or abort(404)
        return send_file(path, _PAGE_TYPES[path.suffix])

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
