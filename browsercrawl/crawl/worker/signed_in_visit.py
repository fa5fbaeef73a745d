"""What a signed-in seed's page must pass before it counts as content."""

from contextlib import suppress
from dataclasses import replace

from ...extract.detect.signed_in import Marks, Standing, read_marks
from ...extract.pool import ExtractionFailed, Extractor
from ...model.http import without
from ...model.judgement import Kind, Outcome
from ...model.reasons import Code, Reason
from ...network.failures import FetchFailure
from ..protocol import Miss, Missed, Reuse
from .fetch import REDIRECTS, Fetcher
from .login_watch import LoginWatch


class SignedInChecks:
    """For one lease. Without marks, nobody is signed in or the page could not be read."""

    def __init__(self, fetcher: Fetcher, extractor: Extractor, watch: LoginWatch) -> None:
        self._fetcher, self._extractor, self._watch = fetcher, extractor, watch
        self._lease = lease = fetcher.lease
        self._is_covered = fetcher.session.covers(lease.url)
        # A seed that only sends a password with each request has no session to lose, whatever forms its pages show.
        has_session = lease.seed.auth is not None and bool(lease.seed.auth.state or lease.seed.auth.cookies)
        self._is_watched = has_session and (self._is_covered or lease.is_redirected)

    async def of_source(self, marks: Marks | None) -> Miss | None:
        lease = self._lease
        if not marks:
            return None
        if self._is_watched and (self._is_covered or marks.standing is not Standing.SIGNED_IN):
            lost = await self._watch.check_source(lease.url, marks.standing, lease.is_redirected, self._look)
            if lost:
                return Miss(Outcome.FAILED, lost)
        if not self._is_covered or lease.is_seed or self._fetcher.scope.allows(lease.url):
            return None
        if marks.saves_settings or (marks.is_only_a_form and self._is_watched and await self._is_for_members()):
            return Miss(Outcome.REFUSED, Reason(Code.ADMINISTRATION, "settings-form"))
        return None

    def of_rendered(self, marks: Marks | None) -> Miss | None:
        if not marks or not self._is_watched:
            return None
        lost = self._watch.check_rendered(self._lease.url, marks.standing, self._lease.is_redirected)
        return Miss(Outcome.FAILED, lost) if lost else None

    def doubt(self, marks: Marks | None) -> Reason | None:
        return self._watch.doubt(marks.standing) if marks and self._is_watched and self._is_covered else None

    async def _is_for_members(self) -> bool:
        """A form that anyone gets, such as one to contact the site, is content."""
        request = self._fetcher.request_for(self._lease.url, None, navigation=True)
        try:
            # Past the cookie jar, since a stranger's new session must not replace the login's.
            stream = await self._fetcher.sender.send(replace(request, headers=without(request.headers, "cookie")))
        except (FetchFailure, Missed):
            return True
        stream.close()
        return stream.response.status != 200

    async def _look(self, url: str) -> Standing | None:
        """The answer is not archived."""
        with suppress(Missed, ExtractionFailed):
            request = self._fetcher.request_for(url, None, navigation=True)
            download = await self._fetcher.open(request, Kind.EMBED, Reuse.NONE)
            try:
                body = await download.receive()
                if download.response.status in (*REDIRECTS, 401, 403):
                    return Standing.TURNED_AWAY
                if download.response.status == 200 and not download.truncated:
                    return (await self._extractor.run(read_marks, url, download.response, body, (), ())).standing
            finally:
                await download.discard()
        return None
