"""The report of a recogniser's scores, with the domains that its generator made."""

import base64
from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from actline.core.colours import colour
from actline.core.files import PathLike
from actline.recognition.evaluation import Evaluation
from actline.report.page import write_page

if TYPE_CHECKING:
    from actline.recognition.novel import Domain

_PICTURES, _MISTAKES = 8, 200


def write_recognition_report(path: PathLike, evaluation: Evaluation, domains: Sequence["Domain"], title: str) -> None:
    """Writes one self-contained page."""
    everything = np.concatenate([domain.points for domain in domains]) if domains else np.zeros((1, 2))
    low = everything.min(0)
    span = np.maximum(np.ptp(everything, axis=0), 1e-6)
    shown = [
        {
            "name": f"{'novel' if domain.novel else 'source'} {domain.modality}",
            "novel": domain.novel,
            "colour": colour(number // 2),
            "pictures": [_address(picture) for picture in domain.pictures[:_PICTURES]],
            "points": ((domain.points - low) / span * (580, 380) + 10).astype(int).tolist(),
        }
        for number, domain in enumerate(domains)
    ]
    noted = [p for p in evaluation.predictions if p.label != p.truth or p.note]
    scores = evaluation.summary()
    write_page(path, "recognition.html", title=title, scores=scores, domains=shown, noted=noted, most=_MISTAKES)


def _address(picture: NDArray[np.uint8]) -> str:
    data = cv2.imencode(".png", np.ascontiguousarray(picture[..., ::-1]))[1]
    return f"data:image/png;base64,{base64.b64encode(data.data).decode()}"
