"""The videos behind a page's players from video platforms: resolving them with yt-dlp, and queueing their files."""

import asyncio
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from cachetools import LRUCache, TTLCache

from ...extract.detect.challenges import challenge_in
from ...extract.media import vimeo, youtube
from ...extract.media.video_resolver import Video, VideoUnresolved, resolve_video
from ...extract.pool import ExtractionFailed, Extractor
from ...model.http import Body, Exchange, Request, Response
from ...model.judgement import Kind, Outcome
from ...model.reasons import Code, Omission, Reason
from ...model.urls import host_of, without_fragment
from ...network.proxy import Proxy
from ...tasks import task_group
from ..protocol import Miss, Missed, Reuse, Ticket
from .download import Download
from .fetch import Fetcher
from .subresources import Reading, Subresources
from .tab_handler import TabHandler

LONGEST_WAIT = 180  # seconds, for a file that is withheld while an advertisement would play
RESOLVED_SECONDS = 1800  # for which a video's signed URLs are trusted


class Videos:
    """What the visits of one worker share. Each resolving gives new URLs, which would be downloaded anew."""

    def __init__(self, extractor: Extractor, proxy: Proxy, reading: Reading) -> None:
        self._extractor = extractor  # apart from the others, because it waits on the network
        self._proxy = proxy
        self._reading = reading
        self._resolved: TTLCache[tuple[int, str], Video] = TTLCache(100, RESOLVED_SECONDS)  # by seed and player
        self._started: LRUCache[tuple[int, str], bool] = LRUCache(10_000)

    async def want(self, players: Sequence[str], fetcher: Fetcher, subresources: Subresources) -> list[Omission]:
        """Queue the files of a page's players, once its tab is released. Returns what the page will lack."""
        lacks: list[Reason] = []
        videos: dict[str, Video] = {}
        for player in players:
            try:
                videos[player] = await self._video(player, fetcher, subresources)
            except VideoUnresolved as failure:
                lacks.append(Reason(failure.code, f"the video at {player} was not resolved: {failure.said}"))
        for video in sorted(videos.values(), key=lambda each: each.available_at):
            await asyncio.sleep(min(video.available_at - time.time(), LONGEST_WAIT))
            await subresources.want(video.resources, nesting=1)
            if video.incomplete:
                lacks.append(Reason(Code.PARTLY_READ, video.incomplete))
        with_files = [player for player, video in videos.items() if video.resources]
        lacks += self._not_started(with_files, fetcher.lease.seed_id, subresources.media)
        return list(map(Omission, lacks))

    async def _video(self, player: str, fetcher: Fetcher, subresources: Subresources) -> Video:
        key = fetcher.lease.seed_id, player
        if not (video := self._resolved.get(key)):
            video = self._resolved[key] = await self._resolve(player, fetcher)
            if video.resources and (miss := await _keep_description(player, video, fetcher)):
                await subresources.note(_description_of(player), miss)
        return video

    async def _resolve(self, player: str, fetcher: Fetcher) -> Video:
        """Raises VideoUnresolved."""
        async with task_group() as tasks:
            lookups = _Lookups(fetcher, self._reading, tasks)
            port = await self._proxy.listen(TabHandler(fetcher, lookups, None))
            arguments = player, port.url, fetcher.context.user_agent, fetcher.scope.media_max_height, fetcher.lease.url
            try:
                return await self._extractor.run(resolve_video, *arguments)
            except ExtractionFailed as failure:
                raise VideoUnresolved(Code.VIDEO_UNRESOLVED, str(failure)) from None
            except VideoUnresolved as failure:
                raise lookups.obstacle or failure from None
            finally:
                port.close()
                lookups.cancel()

    def _not_started(self, players: Sequence[str], seed_id: int, media: set[str]) -> list[Reason]:
        """These two players are given URLs of their own, so yt-dlp's files are of no use to them in replay.

        A request does not tell which frame made it, so players and playbacks can only be counted.
        """
        playbacks = (
            (youtube.is_embed, set(filter(None, map(youtube.playback_of, media)))),
            (vimeo.is_player, set(filter(None, map(vimeo.playback_of, media)))),
        )
        lacks = []
        for is_its_player, begun in playbacks:
            due = [each for each in players if is_its_player(each) and (seed_id, each) not in self._started]
            if len(begun) >= len(due):
                self._started.update({(seed_id, player): True for player in due})
            else:
                which = f"{len(due) - len(begun)} of its players from {host_of(due[0])}"
                lacks.append(Reason(Code.PLAYER_NOT_STARTED, which if due[1:] else f"the player at {due[0]}"))
        return lacks


class _Lookups(Subresources):
    """yt-dlp's own requests. They meet the same rules as a page's, but their answers are not archived.

    Replay matches a platform's requests loosely, and would hand the player an answer that was meant for yt-dlp.
    """

    obstacle: VideoUnresolved | None = None  # which yt-dlp cannot name

    async def note(self, request: Request, miss: Miss, kind: Kind = Kind.EMBED, *, awaited: bool = False) -> None:
        """What failed gets no row, from which it would be fetched again and archived."""
        if miss.outcome != Outcome.FAILED:
            await super().note(request, miss, kind)
        if miss.reason.code == Code.CHALLENGE:
            self.obstacle = VideoUnresolved(Code.VIDEO_BOT_CHECK, str(miss.reason))

    async def _take_in(self, download: Download, *, read: bool) -> None:
        try:
            body = await download.receive()
        finally:
            await download.discard()
        if challenge := challenge_in(download.response, body):
            raise Missed(Miss.failed(Code.CHALLENGE, challenge))


def _description_of(player: str) -> Request:
    return Request("DESCRIBE", without_fragment(player))


async def _keep_description(player: str, video: Video, fetcher: Fetcher) -> Miss | None:
    """The URLs of a video's files do not tell which video they hold."""
    admission, request, body = fetcher.context.admission, _description_of(player), Body.of(video.description)
    ticket = await admission.claim(fetcher.lease.id, request, Kind.EMBED, Reuse.NONE)
    if not isinstance(ticket, Ticket):
        return ticket if isinstance(ticket, Miss) else None
    if miss := await admission.admit(ticket.id, Kind.EMBED, body.size, False):
        await admission.abandon(ticket.id)
        return miss
    response = Response(200, (("Content-Type", "application/json"),))
    exchange = Exchange(request, response, body, datetime.now(UTC), resource_uri=f"urn:video:{request.url}")
    await admission.store(ticket.id, exchange, Kind.EMBED, None)
    return None
