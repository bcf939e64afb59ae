"""A table of results, kept as columns."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from actline.core.errors import require
from actline.core.notebook import html_table


@dataclass(frozen=True)
class Tidy:
    """Columns of equal length, by name. None is an empty cell."""

    columns: dict[str, list[Any]]

    @classmethod
    def of(cls, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> "Tidy":
        return cls({name: [row[place] for row in rows] for place, name in enumerate(header)})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def header(self) -> list[str]:
        return list(self.columns)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self.columns.values(), strict=True)

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows()]

    def to_pandas(self) -> Any:
        return require("pandas", "notebook").DataFrame(self.columns)

    def _repr_html_(self) -> str:
        return html_table(self.header, itertools.islice(self.rows(), 100))
