"""The commands with which a collection is curated."""

from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import UsageError
from . import recording, takedowns
from .console import ProgressLines, load_and_warn, say, warn
from .reporting import CollectionArgument, OutputOption, ProfileArgument


def register(app: typer.Typer) -> None:
    app.command()(describe)
    app.command()(recording.record)
    app.command()(takedowns.withhold)
    app.command()(takedowns.erase)
    app.command("import")(import_)
    app.command()(publish)


def describe(source: ProfileArgument, output: OutputOption = None) -> None:
    """Bring the collection's descriptions up to date with the profile's `about`, without crawling."""
    from contextlib import closing

    from ..ledger import descriptions
    from ..ledger.database import open_ledger
    from ..report.wording import counted

    profile = load_and_warn(source)
    with closing(open_ledger(output or profile.output)) as ledger, ledger.atomic():
        descriptions.save(ledger, profile)
        whole = "the collection and " if profile.about else ""
        say(f"Saved the descriptions of {whole}{counted(len(descriptions.of_seeds(ledger)), 'seed')}.")


def import_(
    collection: Annotated[Path, typer.Argument(metavar="DIR", help="The collection. It is made if need be.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE…", help="WARC, ARC or WACZ files, or folders of them.")],
    seed: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A seed of that crawl, in place of those that are found.")
    ] = None,
) -> None:
    """Take another tool's files into a collection, unchanged, as one crawl that is dated by their records."""
    import asyncio

    from ..curate.importing.files import import_files
    from ..curate.targets import targets_of
    from ..report.wording import counted

    if collection.is_file():
        raise UsageError(f"{collection} is a file. Name the collection's folder first, and then the files.")
    seeds = [target.url for target in targets_of(seed or (), prefix=False)]
    try:
        done = asyncio.run(import_files(collection, files, seeds, ProgressLines().offer))
    except KeyboardInterrupt:
        say("Interrupted. Run the same command to go on.")
        raise typer.Exit(130) from None
    for name in done.known:
        say(f"{name} is in the collection already.")
    for warning in done.warnings:
        warn(warning)
    if done.crawl is not None:
        say(f"Imported {counted(done.answers, 'capture')} from {counted(done.files, 'file')} as crawl {done.crawl}.")


def publish(
    collection: CollectionArgument,
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="A new folder, or one that was published to before.")],
    player: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A release of ReplayWeb.page to copy into the site.")
    ] = None,
) -> None:
    """Write a static site for readers, with a catalogue, search and replay, or bring it up to date.

    Test crawls, rejected crawls, withheld URLs and signed-in seeds stay out.
    """
    from ..curate.publishing import site
    from ..report.wording import counted

    done = site.publish(collection, to, player=player, on_progress=say)
    for number in done.rejected:
        say(f"Crawl {number} was rejected in review, and is left out.")
    say(f"Published {counted(done.seeds, 'seed')} from {counted(len(done.crawls), 'crawl')} to {to}")
    say(
        "Serve it over HTTPS from a domain of its own. The scripts of archived sites run as a part of it, "
        "so it must not share a domain with a site where people sign in."
    )
