"""Writes results as files. This module writes the HTML report, which needs no script, network or server."""

import multiprocessing
import sys
import threading
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from sredrill.errors import UserError
from sredrill.reports.formats.site import GENERATOR, PAGES, Page, Site
from sredrill.reports.formats.writing import staged, write_file
from sredrill.reports.sources import load

_TITLE = "Which agent to trust"
_MAILABLE_BYTES = 20 * 2**20


def write_report(sources: list[str], folder: Path) -> Path:
    """Returns the first page. The trials are beside it in `pages/`."""
    return write_site(Site(load(sources)), folder)


def write_site(site: Site, to: Path) -> Path:
    """`to` is a folder, or for a report in one file that file."""
    index, pages = to if site.one_file else to / "index.html", to / PAGES
    try:
        ours = index.is_file() and GENERATOR.encode() in index.read_bytes()
        if not ours and (index.exists() or pages.exists()):
            raise UserError(f"{index if index.exists() else pages} is no report's. Write somewhere else.")
    except OSError as error:
        raise UserError(f"Cannot write the report to {to}: {error.strerror}.") from error
    if site.one_file:
        write_file(to, site.document(_TITLE, site.first_page(), _all_pages(site)))
    else:
        # All of pages/ is replaced: an earlier report's could show a scenario that is now held out.
        with staged(to, f"the report to {to}") as new:
            fill(site, new)
    return index


def fill(site: Site, empty: Path) -> None:
    (empty / "index.html").write_bytes(site.document(_TITLE, site.first_page()).encode())
    (empty / PAGES).mkdir()
    _write_pages(site, empty / PAGES)


def _write_pages(site: Site, folder: Path) -> None:
    """A second process writes half of a large report's trials."""
    results = site.sources.results

    def write(pages: Iterable[Page]) -> None:
        for name, title, body in pages:
            (folder / f"{name}.html").write_bytes(site.document(title, body).encode())

    def second_half() -> None:
        try:
            write(site.trial_pages(results[1::2]))
        except (OSError, UserError):
            sys.exit(1)

    if not (site.large and _can_fork(site)):
        write(chain(site.other_pages(), site.trial_pages(results)))
        return
    child = multiprocessing.get_context("fork").Process(target=second_half, daemon=True)
    child.start()
    try:
        write(chain(site.other_pages(), site.trial_pages(results[::2])))
    except BaseException:
        child.kill()  # or it would write into a folder that is being removed
        raise
    finally:
        child.join()
    if child.exitcode:  # doing it again here either mends it or says why not
        write(site.trial_pages(results[1::2]))


def _can_fork(site: Site) -> bool:
    """Threads do not survive a fork, and a bucket's client has its own."""
    copies = chain.from_iterable(site.sources.places.values())
    local = all("://" not in copy.store.location for copy in copies)
    return local and sys.platform == "linux" and threading.active_count() == 1


def _all_pages(site: Site) -> list[tuple[str, str]]:
    pages, size = [], 0
    for name, _, body in chain(site.other_pages(), site.trial_pages(site.sources.results)):
        pages.append((name, body))
        size += len(body)
        if size > _MAILABLE_BYTES:
            raise UserError(
                f"One file would be over {_MAILABLE_BYTES // 2**20} MiB. "
                "Write to a folder, and send index.html alone or the folder zipped."
            )
    return pages
