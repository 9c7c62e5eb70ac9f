"""Answering SOAP requests, from kept bytes where the same was asked before or was foreseen."""

import asyncio
import logging
import re
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from cachetools import LRUCache

from dlna.actions import Context, answer, read_bookmark
from dlna.content.tree import is_search
from dlna.publication import Publication
from dlna.upnp.brands import Brand
from dlna.upnp.services import Service
from dlna.upnp.soap import Call, Fault, Outputs, UpnpError, parse_call, write_fault, write_reply
from ister.db.work_limit import WorkLimitError

KEPT_REPLY_BYTES = 2 * 1024 * 1024
# A page up to this size is written on the event loop: handing it to a thread takes longer.
MAX_COUNT_ON_LOOP = 500
# Pages that are written in a row take a fifth less time each.
MAX_PAGES_AHEAD = 16
MAX_BYTES_AHEAD = KEPT_REPLY_BYTES * 2 // 3
# Turns of the event loop until aiohttp has closed a connection, which a player may wait for.
_TURNS_TO_CLOSE = 2

_STARTING_INDEX = re.compile(rb"(?<=[<:]StartingIndex)([^<>]{0,200}>)[0-9]+")

logger = logging.getLogger(__name__)


class Question(NamedTuple):
    service: Service
    soap_action: str
    body: bytes
    base_url: str
    brand: Brand


class _Reply(NamedTuple):
    envelope: bytes
    next_page: Question | None
    weight: int = 0  # Its size in the cache, in bytes.


class Control:
    def __init__(self, publication: Publication) -> None:
        self._publication = publication
        self._snapshot = publication.snapshot
        self._replies = _no_replies()
        self._writing_ahead: asyncio.Task[None] | None = None

    async def reply(self, question: Question) -> tuple[int, bytes]:
        """Return the HTTP status and the envelope."""
        try:
            reply = await self._answer(question)
        except UpnpError as error:
            return 500, write_fault(error)
        except WorkLimitError as error:
            return 500, write_fault(UpnpError(Fault.ACTION_FAILED, str(error)))
        except Exception:
            logger.exception("A DLNA action failed")
            return 500, write_fault(UpnpError(Fault.ACTION_FAILED, "See the server's log"))
        if reply.next_page and reply.next_page not in self._replies:
            self._writing_ahead = asyncio.create_task(self._write_ahead(reply.next_page))
        return 200, reply.envelope

    async def _write_ahead(self, question: Question) -> None:
        """Write the next pages while the player reads this one."""
        for _ in range(_TURNS_TO_CLOSE):
            await asyncio.sleep(0)
        if self._publication.snapshot is not self._snapshot:
            return  # It would need a new search, which is too slow for the event loop.
        room = MAX_BYTES_AHEAD
        with suppress(UpnpError):
            for _ in range(MAX_PAGES_AHEAD):
                reply = await self._answer(question, is_listed=True)
                room -= reply.weight
                if reply.next_page is None or room < reply.weight:
                    return
                question = reply.next_page

    async def _answer(self, question: Question, *, is_listed: bool = False) -> _Reply:
        """`is_listed` says that the searching and sorting was done for the page before."""
        snapshot = self._publication.snapshot
        if self._snapshot is not snapshot:
            self._snapshot, self._replies = snapshot, _no_replies()
        replies = self._replies
        if reply := replies.get(question):
            return reply
        service, soap_action, body, base_url, brand = question
        call = parse_call(service, soap_action, body)
        context = Context(snapshot.tree, snapshot.update_id, snapshot.bookmarks_ms, base_url, brand)
        if call.action == "X_SetBookmark":
            await self._publication.set_bookmark(*read_bookmark(call, context))
            return _Reply(write_reply(service, call.action, {}), None)
        if is_listed or _is_quick(call):
            outputs = answer(call, context)
        else:
            outputs = await asyncio.to_thread(answer, call, context)
        envelope = write_reply(service, call.action, outputs)
        weight = len(soap_action) + 2 * len(body) + len(envelope)
        reply = _Reply(envelope, _next_page(question, call, outputs), weight)
        if weight <= KEPT_REPLY_BYTES:
            replies[question] = reply
        return reply


def _no_replies() -> "LRUCache[Question, _Reply]":
    return LRUCache(KEPT_REPLY_BYTES, attrgetter("weight"))


def _is_quick(call: Call) -> bool:
    if call.action not in ("Browse", "Search"):
        return True
    is_plain = call.action == "Browse" and not call.optional("SortCriteria")
    # An Xbox's list of all tracks or albums is a search in disguise.
    is_plain = is_plain and not is_search(call.text("ObjectID", "ContainerID"))
    return is_plain and 0 < call.number("RequestedCount") <= MAX_COUNT_ON_LOOP


def _next_page(question: Question, call: Call, outputs: Outputs) -> Question | None:
    returned = int(outputs.get("NumberReturned", 0))
    if not 0 < returned <= MAX_COUNT_ON_LOOP:
        return None
    start = call.number("StartingIndex") + returned
    body, found = _STARTING_INDEX.subn(lambda match: b"%s%d" % (match[1], start), question.body, 1)
    return question._replace(body=body) if found and start < int(outputs["TotalMatches"]) else None
