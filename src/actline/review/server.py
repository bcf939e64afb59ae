"""Serving a review on this machine."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Unpack

from werkzeug.serving import WSGIRequestHandler, make_server

from actline.api.train import TrainOptions
from actline.core.cache import cached, holding
from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.keywords import ReviewKeywords
from actline.core.settings import read_config, takes
from actline.review.app import make_app
from actline.review.inputs import find_given, find_videos
from actline.review.jobs import Jobs
from actline.review.learner import Learner, check_model
from actline.review.options import ReviewOptions
from actline.review.store import LABELS, Store

log = logging.getLogger(__name__)

HOST, USUAL_PORT = "127.0.0.1", 8470


@takes(ReviewOptions)
def review(
    videos: PathLike,
    labels: PathLike | None = None,
    model: PathLike | None = None,
    *,
    out: PathLike | None = None,
    config: PathLike | None = None,
    **settings: Unpack[ReviewKeywords],
) -> None:
    """Serves a page on which to correct timelines and retrain. Run again, it goes on where it stopped.

    Args:
        videos: A video, or a folder of them.
        labels: An annotation file or folder to begin with; by default, the folder's own. It is only ever read.
        model: A segmenter whose predictions are offered. It is only ever read.
        out: The folder in which the review is saved; by default VIDEOS-review, beside the videos.
        config: A TOML file of settings for retraining.
    """
    with serving(videos, labels, model, out=out, config=config, **settings) as address, suppress(KeyboardInterrupt):
        print(f"Review: {address}", flush=True)
        log.info("Press Ctrl+C to stop.")
        if ReviewOptions.of(settings).browser:
            webbrowser.open(address)
        while True:  # on Windows, a wait without a timeout doesn't see Ctrl+C
            threading.Event().wait(1)


@contextmanager
def serving(
    videos: PathLike,
    labels: PathLike | None = None,
    model: PathLike | None = None,
    *,
    out: PathLike | None = None,
    config: PathLike | None = None,
    **settings: Unpack[ReviewKeywords],
) -> Iterator[str]:
    """Serves the review page in the background while the block runs, and yields its address. See `review`."""
    options = ReviewOptions.of(settings)
    path = Path(videos)
    overlaps = {"overlaps": options.overlaps} if options.overlaps else {}
    training = TrainOptions.of(read_config(config), options.retraining.given(), overlaps).given()
    files = find_videos(path)
    data = path if path.is_dir() else path.parent
    given = find_given(Path(labels) if labels else None, data, files, options.reading, options.unlabelled)
    if model:
        check_model(Path(model))

    with ExitStack() as stack:
        stack.enter_context(holding())
        listener = stack.enter_context(_listen(options.port))
        store = stack.enter_context(closing(Store(Path(out) if out else _beside(path), files)))
        store.take_in(given)
        store.survey(options.reading.track)
        learner = stack.enter_context(closing(Learner(store, data, Path(model) if model else None, training)))
        copies = stack.enter_context(closing(Jobs(at_once=3)))
        # The same key and port after a restart let an open tab save the edits that it still holds.
        key = cached("review", ["key", str(store.folder.resolve())], ".txt", _write_key).read_text()
        app = make_app(store, learner, copies, key)
        port = listener.getsockname()[1]
        server = make_server(HOST, port, app, threaded=True, request_handler=_Quiet, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        stack.callback(server.shutdown)
        log.info("Edits are saved in %s.", store.folder / LABELS)
        if learner.model:
            log.info("Predictions come from %s.", learner.model)
        yield f"http://{HOST}:{port}/{key}/"


class _Quiet(WSGIRequestHandler):
    def log(self, *_: Any) -> None:
        """Keeps the page's constant polling out of the terminal."""


def _beside(videos: Path) -> Path:
    place = videos.resolve() if videos.name in ("", "..") else videos
    return place.parent / f"{place.name if place.is_dir() else place.stem}-review"


def _write_key(path: Path) -> None:
    path.touch(mode=0o600)
    path.write_text(secrets.token_hex(16))


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise ActlineError(f"Port {port} can't be used ({error.strerror}). Choose another --port.") from error
