"""The dashboard's addresses, and how errors become pages."""

from collections.abc import Callable
from functools import partial
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ..model.errors import CannotContinue, UsageError
from ..profile.load import MAX_PROFILE_SIZE
from . import (
    actions,
    branches,
    comparing,
    editor,
    overviews,
    replay_links,
    reports,
    scheduling,
    screenshots,
    searching,
    snapshots,
    starters,
    verification,
)
from .curating import routes as curating
from .dashboard import Dashboard, NoCrawl, OpenCollection, PageRequest, opening
from .guard import TokenGuard

MAX_FORM_SIZE = 4 * MAX_PROFILE_SIZE  # percent-encoding triples a profile
_EXPLAINED = (HTTPException, UsageError, CannotContinue, OSError)
_PAGES: dict[str, Callable[[PageRequest], Response]] = {
    "GET /": overviews.home,
    "GET /snapshots": snapshots.listing,
    "GET /snapshot": snapshots.history,
    "GET /snapshot/job": snapshots.job,
    "GET /domain": snapshots.domain,
    "POST /create": starters.create,
}
_PAGES_OF_COLLECTION: dict[str, Callable[[OpenCollection], Response]] = {
    "GET /": overviews.front,
    **{f"GET /{name}": partial(reports.table, name) for name in reports.TABLES},
    "GET /status": overviews.status,
    "GET /url": reports.one_url,
    "GET /search": searching.results,
    "GET /diff": comparing.side_by_side,
    "GET /schedule": scheduling.show,
    "POST /schedule": scheduling.submit,
    "GET /tree": branches.branch,
    "GET /screenshots": screenshots.gallery,
    "GET /screenshots/{capture}.jpg": screenshots.picture,
    "GET /verification": verification.show,
    "GET /replay": replay_links.follow,
    "GET /scope": editor.show,
    "POST /scope": editor.submit,
    "POST /preview": editor.live_preview,
    "POST /start": actions.start,
    "POST /stop": actions.stop,
    "POST /dismiss": actions.dismiss,
    "GET /fresh": actions.confirm_fresh,
    "POST /keep": actions.keep,
    "GET /discard": actions.confirm_discard,
    "POST /discard": actions.discard,
    "POST /verify": actions.verify,
    "POST /patch": actions.patch,
    "POST /retry": actions.retry,
    "POST /adopt": starters.adopt,
    **curating.PAGES,
}


def build_app(dashboard: Dashboard) -> ASGIApp:
    def route(address: str, page: Callable[[PageRequest], Response]) -> Route:
        async def endpoint(request: Request) -> Response:
            values = {**request.query_params, **await _form(request), **request.path_params}
            return await run_in_threadpool(page, PageRequest(dashboard, values))

        method, path = address.split()
        return Route(path, endpoint, methods=[method])

    def explain(_: Request, error: Exception) -> Response:
        status, message = _status_and_message(error)
        return PageRequest(dashboard, {}).render("error.html", http_status=status, message=message)

    of_collection = [
        route(address, partial(_in_collection, page, changes=address.startswith("POST")))
        for address, page in _PAGES_OF_COLLECTION.items()
    ]
    routes: list[BaseRoute] = [
        *(route(address, page) for address, page in _PAGES.items()),
        Mount("/collections/{key}", routes=of_collection),
        Mount("/static", StaticFiles(packages=[(__package__, "static")])),
    ]
    handlers = dict.fromkeys((*_EXPLAINED, ClientDisconnect), explain)
    return TokenGuard(
        Starlette(routes=[Mount(f"/{dashboard.token}", routes=routes)], exception_handlers=handlers), dashboard.token
    )


def _in_collection(page: Callable[[OpenCollection], Response], ask: PageRequest, *, changes: bool) -> Response:
    with opening(ask) as here:
        try:
            if changes and here.collection.snapshot:
                raise UsageError("This is a part of a snapshot, which only the `snapshot` commands change.")
            return page(here)
        except NoCrawl:
            return here.go(crawl=None)
        except _EXPLAINED as error:
            status, message = _status_and_message(error)
            return here.render("error.html", http_status=status, message=message)


def _status_and_message(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    return 400 if isinstance(error, UsageError) else 409, str(error)


async def _form(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_SIZE:
            raise HTTPException(413, f"A profile may not be larger than {MAX_PROFILE_SIZE // 1_000_000} MB.")
    return dict(parse_qsl(body.decode(errors="replace")))
