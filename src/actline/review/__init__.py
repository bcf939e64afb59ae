"""A local page for correcting timelines and retraining on the corrections."""

import sys
from types import ModuleType
from typing import Any


class _Callable(ModuleType):
    """`actline.review` names both this package and the function, and importing the package rebinds it."""

    @property
    def __wrapped__(self) -> Any:
        from actline.review.server import review

        return review

    def __call__(self, *arguments: Any, **settings: Any) -> None:
        self.__wrapped__(*arguments, **settings)


sys.modules[__name__].__class__ = _Callable
