"""Self-contained HTML pages: one file, no requests, and every value escaped.

A page is a template in `templates/` that extends `page.html` and may use the macros of `pieces.html`.
"""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from actline.errors import ActlineError
from actline.files import PathLike, write_text


def write_page(path: PathLike, template: str, *, title: str, **values: Any) -> None:
    """Fills a template of `templates/` with values, and writes it over any page of that name."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ActlineError(f"A report is a web page, and {path} is not named like one. End its name with .html.")
    write_text(path, _environment().get_template(template).render(title=title, **values))


@cache
def _environment() -> Environment:
    loader = PackageLoader("actline.report")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def is_report(path: Path) -> bool:
    """Says whether a file is a page that `write_page` wrote."""
    return b'<p class="brand">actline</p>' in path.read_bytes()
