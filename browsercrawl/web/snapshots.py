"""Snapshots, and what became of each domain in them."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from ..harvest.registry import OUTCOMES, job_path, opening_registry
from ..ledger.database import LEDGER_NAME
from .dashboard import PageRequest
from .workspace import Collection


def listing(ask: PageRequest) -> Response:
    window = ask.window()
    with opening_registry(ask.dashboard.registry) as registry:
        return ask.render("snapshots.html", rows=list(registry.snapshots(window)), window=window)


def history(ask: PageRequest) -> Response:
    name, window = ask.text("name"), ask.window()
    filters = {"outcome": ask.text("outcome"), "text": ask.text("text")}
    with opening_registry(ask.dashboard.registry) as registry:
        return ask.render(
            "snapshot.html",
            snapshot=registry.summary(name),
            rows=list(registry.history(name, window, **filters)),
            total=registry.count_history(name, **filters),
            filters=filters,
            outcomes=OUTCOMES,
            window=window,
        )


def domain(ask: PageRequest) -> Response:
    name, window = ask.text("name"), ask.window()
    with opening_registry(ask.dashboard.registry) as registry:
        return ask.render("domain.html", name=name, rows=list(registry.domain_history(name, window)), window=window)


def job(ask: PageRequest) -> Response:
    """Leads to a domain's reports, in the collection of the job that harvested it."""
    number = ask.number("job") or 0
    with opening_registry(ask.dashboard.registry) as registry:
        name = registry.snapshot(ask.text("name")).name
        collection = Collection(f"{name}, job {number}", registry.folder / job_path(name, number), None, name)
    if not (collection.folder / LEDGER_NAME).is_file():
        raise HTTPException(404, "This job has not started, or its results are still on the cluster.")
    return ask.go(ask.dashboard.workspace.admit(collection), "seeds", text=ask.text("domain"))
