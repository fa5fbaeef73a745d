"""Withholding and erasing."""

from typing import Any

from starlette.responses import Response

from ...curate.erasing import plan_erasure
from ...curate.targets import reason_of, targets_of
from ...curate.withholding import day_of
from ...ledger import exports, takedowns
from ...ledger.takedowns import Target
from ...model.errors import UsageError
from ..dashboard import OpenCollection
from .changing import run


def listing(here: OpenCollection, **more: Any) -> Response:
    ledger = here.opened.ledger
    return here.render(
        "curating/withheld.html", rows=list(takedowns.listed(ledger)), exports=exports.every(ledger), **more
    )


def withhold(here: OpenCollection) -> Response:
    """The form's other button leads here too, and only shows what an erasure would remove."""
    if here.ask.text("step") == "erase":
        return confirm_erasure(here)
    try:
        until, order = day_of(here.ask.text("until")), _order(here)
    except UsageError as error:
        return listing(here, http_status=400, refusal=str(error))
    run(here, "withholding", "withhold", *([f"--until={until}"] if until else []), *order)
    return here.go("withheld")


def lift(here: OpenCollection) -> Response:
    run(here, "withholding", "withhold", "--lift", *_arguments(_targets(here)))
    return here.go("withheld")


def confirm_erasure(here: OpenCollection) -> Response:
    try:
        _order(here)
    except UsageError as error:
        return listing(here, http_status=400, refusal=str(error))
    return here.render("curating/erase.html", plan=plan_erasure(here.collection.folder, _targets(here)))


def erase(here: OpenCollection) -> Response:
    run(here, "erasing", "erase", "--yes", *_order(here))
    return here.go("withheld")


def _targets(here: OpenCollection) -> list[Target]:
    if not (typed := here.ask.text("urls").split()):
        raise UsageError("Give at least one URL.")
    return targets_of(typed, prefix=bool(here.ask.text("prefix")))


def _arguments(targets: list[Target]) -> list[str]:
    return [*(["--prefix"] if targets[0].prefix else []), *(target.url for target in targets)]


def _order(here: OpenCollection) -> list[str]:
    return [*_arguments(_targets(here)), f"--reason={reason_of(here.ask.text('reason'))}"]
