"""A judge behind a base URL and a key."""

from __future__ import annotations

import asyncio
import hashlib
import os
from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from afteraction import Judge, JudgeError
from afteraction.decoding import InvalidJson, WrongShape, decode_json

if TYPE_CHECKING:
    from yarl import URL

    from afteraction_http_judge.client import Client

T = TypeVar("T")


class HttpJudge(Judge):
    """A subclass names its variables, gives its headers, and calls `request` from `models` and `answer`."""

    url_variable: str
    key_variable: str
    default_url: str

    def __init__(self, base_url: str | None = None, api_key: str | None = None) -> None:
        self.base_url = (base_url or os.environ.get(self.url_variable, "")).strip() or self.default_url
        self._api_key = api_key
        self._clients: dict[asyncio.AbstractEventLoop, Client] = {}  # connections belong to one loop

    @property
    def identity(self) -> str:
        # Hashed, since a URL can hold a password.
        return f"{self.name} {hashlib.sha256(self.base_url.rstrip('/').encode(errors='replace')).hexdigest()[:16]}"

    @property
    def url(self) -> URL:
        """The base URL as the user gave it."""
        from yarl import URL

        try:
            url = URL(self.base_url)
            if url.scheme in ("http", "https") and url.host:
                return url
        except ValueError:
            pass
        raise JudgeError(f"{self.url_variable} must be a URL such as {self.default_url}", retryable=False, fatal=True)

    @property
    def api_root(self) -> URL:
        """What the paths of requests are added to."""
        return self.url

    @abstractmethod
    def headers(self) -> Mapping[str, str]:
        """Sent with every request. `key` gives the key."""

    def key(self) -> str:
        """Empty if there is none, which only a server other than the vendor's can accept."""
        key = (self._api_key or os.environ.get(self.key_variable, "")).strip()
        if not key and self.url.host == urlsplit(self.default_url).hostname:
            problem = f"set {self.key_variable}, or set {self.url_variable} to a server that needs no key"
        elif not (key.isascii() and key.isprintable()):
            problem = f"{self.key_variable} holds a character that no key has"
        else:
            return key
        raise JudgeError(problem, retryable=False, fatal=True)

    async def request(self, path: str, shape: type[T], body: Mapping[str, Any] | None = None) -> T:
        """One POST of `body`, or one GET. The reply is decoded as `shape`, and any failure is a `JudgeError`."""
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            from afteraction_http_judge.client import Client

            self._clients[loop] = Client(self.api_root, self.headers(), self.url_variable, self.key_variable)
        reply = await self._clients[loop].send(path, body)
        try:
            return decode_json(reply, shape)
        except (InvalidJson, WrongShape):
            raise JudgeError(f"the reply is not of this API; check {self.url_variable}", kind="parse") from None

    async def catalog(self, path: str, shape: type[T]) -> T | None:
        """`request` for a list of models. None if the server has no such route, as many gateways do not."""
        try:
            return await self.request(path, shape)
        except JudgeError as error:
            if error.http_status in (404, 405, 501):
                return None
            raise

    async def close(self) -> None:
        if client := self._clients.pop(asyncio.get_running_loop(), None):
            await client.close()
