"""Video of people in, a timeline of actions out.

The names in `__init__.pyi` are imported when first used, so that reading annotations and scoring never load PyTorch.
"""

import os

import lazy_loader

__version__ = "0.2.0.dev0"

# This is video of people in their homes: no dependency reports usage.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
