"""Video of people in, a timeline of actions out.

Names are imported when first used, so that reading annotations and scoring never load PyTorch.
"""

import importlib
import os
from typing import Any

# This is video of people in their homes: no dependency reports usage.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

_HOMES = {
    "ActlineError": "errors",
    "Features": "timeline",
    "Segment": "timeline",
    "Timeline": "timeline",
    "Segmenter": "segmentation.segmenter",
    "read_annotations": "formats",
    "write_annotations": "formats",
    "convert": "workflows.convert",
    "crossval": "workflows.crossval",
    "demo": "workflows.demo",
    "evaluate": "workflows.evaluate",
    "export": "workflows.exchange",
    "extract": "workflows.extract",
    "import_checkpoint": "workflows.exchange",
    "inspect": "workflows.inspect",
    "load": "workflows.load",
    "predict": "workflows.predict",
    "predict_live": "workflows.live",
    "synthesise": "workflows.synth",
    "Recogniser": "recognition.recogniser",
    "train_clips": "workflows.clips",
    "predict_clips": "workflows.clips_evaluate",
    "evaluate_clips": "workflows.clips_evaluate",
    "sweep_clips": "workflows.sweep",
    "train": "workflows.train",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'actline' has no attribute '{name}'")
    return getattr(importlib.import_module(f"actline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
