"""Serving a review on this machine."""

import logging
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Unpack

from werkzeug.serving import WSGIRequestHandler, make_server

from actline.core.cache import holding
from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.keywords import ReviewKeywords
from actline.core.settings import read_config, takes
from actline.review.app import make_app
from actline.review.export import Exporter
from actline.review.folder import ReviewFolder
from actline.review.inputs import find_given
from actline.review.jobs import noticing
from actline.review.learner import Learner, check_model
from actline.review.options import ReviewOptions
from actline.review.predictor import Predictor
from actline.review.recordings import Recordings
from actline.review.routes.shared import Review
from actline.review.screen import Screen
from actline.review.store import LABELS, Store
from actline.review.versions import Versions
from actline.segmentation.settings import TrainingOptions
from actline.training.card import find_model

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
        videos: A video or a pose file, or a folder of them.
        labels: An annotation file or folder to begin with; by default, the folder's own. It is only ever read.
        model: A segmenter whose predictions are offered, such as daily-living. It is only ever read.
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
    chosen = {"overlaps": options.overlaps, "track": options.reading.track}
    training = TrainingOptions.of(
        read_config(config), options.retraining.given(), {k: v for k, v in chosen.items() if v}
    )
    notices: list[str] = []
    with ExitStack() as stack:
        stack.enter_context(holding())
        with noticing(notices):
            recordings = Recordings(path, options.reading.fps, follows_people=options.people == "all")
            given = find_given(Path(labels) if labels else None, recordings, options.reading, options.unlabelled)
            if model:
                check_model(model := find_model(model))
            folder = stack.enter_context(closing(ReviewFolder(Path(out) if out else _beside(path))))
            store = Store(folder, recordings)
            store.take_in(given.timelines)
            store.survey(options.reading.track)
        listener = stack.enter_context(_listen(options.port, folder.noted("port")))
        folder.note(port=(port := listener.getsockname()[1]))
        versions = Versions(folder, Path(model) if model else None)
        predictor = stack.enter_context(closing(Predictor(store, versions, training.where.device)))
        learner = stack.enter_context(closing(Learner(store, versions, predictor, training.given())))
        screen = stack.enter_context(closing(Screen(recordings)))
        exporter = Exporter(store, given, options.reading)
        app = make_app(Review(store, versions, predictor, learner, screen, exporter, notices), key := folder.secret())
        server = make_server(HOST, port, app, threaded=True, request_handler=_Quiet, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        stack.callback(server.shutdown)
        log.info("Edits are saved in %s.", folder.path / LABELS)
        if versions.current:
            log.info("Predictions come from %s. The page can switch to another version.", versions.current)
        yield f"http://{HOST}:{port}/{key}/"


class _Quiet(WSGIRequestHandler):
    def log(self, *_: Any) -> None:
        """Keeps the page's constant polling out of the terminal."""


def _beside(videos: Path) -> Path:
    place = videos.resolve() if videos.name in ("", "..") else videos
    return place.parent / f"{place.name if place.is_dir() else place.stem}-review"


def _listen(port: int | None, last: int | None) -> socket.socket:
    """Unless a port is asked for, takes the one that it had last, where a tab may be waiting with edits."""
    candidates = [port] if port else [*filter(None, [last]), *[USUAL_PORT] * (port is None), 0]
    for candidate in candidates:
        try:
            return socket.create_server((HOST, candidate))
        except OSError as error:
            reason = error.strerror
    raise ActlineError(f"Port {port} can't be used ({reason}). Choose another --port.")
