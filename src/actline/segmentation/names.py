"""The names by which actions are suggested."""

from collections import Counter
from collections.abc import Iterable

from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.names import reserved_spelling, spelling_key

NAMING_MODEL = "google/siglip2-base-patch16-224"


def checked_names(actions: str | Iterable[str]) -> list[str]:
    names = [name.strip() for name in ([actions] if isinstance(actions, str) else actions)]
    if not names or not all(names):
        raise ActlineError("Name the actions, such as: eating reading 'using a phone'.")
    for name in (name for name in names if reserved_spelling(name) in (BACKGROUND, UNLABELLED)):
        raise ActlineError(f"Leave out '{name}'. Time that fits none of the actions becomes background.")
    for name in (name for name, count in Counter(map(spelling_key, names)).items() if count > 1):
        raise ActlineError(f"'{name}' is named twice. Name each action once.")
    return names
