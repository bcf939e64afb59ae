"""Self-contained HTML pages: one file, no requests, and every value escaped.

A page is a template in `templates/` that extends `page.html` and may use the macros of `pieces.html`.
"""

from pathlib import Path
from typing import Any

from actline.core.errors import ActlineError
from actline.core.files import PathLike, refuse_existing, write_text
from actline.core.settings import Replacing, Settings


class ReportOptions(Settings):
    """What is written."""

    report: Path | None = None
    """Also write an HTML report to this file. An earlier report is drawn again; another page needs --overwrite."""
    replacing: Replacing

    def check(self) -> None:
        """Refuses the file, if it must, before the work that it reports on."""
        if self.report:
            _check_name(self.report)
            if self.report.exists() and not is_report(self.report):
                refuse_existing(self.report, overwrite=self.replacing.overwrite)


def write_page(path: PathLike, template: str, *, title: str, **values: Any) -> None:
    """Fills a template of `templates/` with values, and writes it over any page of that name."""
    import jinja2

    _check_name(Path(path))
    loader = jinja2.PackageLoader("actline.report")
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    write_text(path, pages.get_template(template).render(title=title, **values))


def _check_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise ActlineError(f"A report is a web page, and {path} is not named like one. End its name with .html.")


def is_report(path: Path) -> bool:
    """Says whether a file is a page that `write_page` wrote."""
    return b'<p class="brand">actline</p>' in path.read_bytes()
