"""Connections to one server."""

import urllib.request
from collections.abc import Mapping
from typing import Any

import aiohttp
from afteraction import JudgeError
from afteraction.decoding import encode_json
from afteraction.network import is_loopback
from yarl import URL

from afteraction_http_judge.failures import http_failure

MAX_REPLY_BYTES = 16 * 2**20
# vLLM and llama.cpp drop a connection after five idle seconds, and a call that met the drop would fail.
IDLE_SECONDS = 4


def _proxy_for(url: URL) -> str | None:
    """Looked up once, as aiohttp's `trust_env` costs a thread hop for each call and also reads .netrc."""
    # Whoever runs a model on this machine does not mean the evidence to pass through a proxy.
    if is_loopback(url.host or "") or urllib.request.proxy_bypass(url.host_port_subcomponent or ""):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    if proxy and not proxy.lower().startswith(("http://", "https://")):
        problem = f"only HTTP proxies are supported; set {url.scheme.upper()}_PROXY to one"
        raise JudgeError(problem, retryable=False, fatal=True)
    return proxy


class Client:
    def __init__(self, root: URL, headers: Mapping[str, str], url_variable: str, key_variable: str) -> None:
        self._root, self._proxy = root, _proxy_for(root)
        self._variables = {"url": url_variable, "key": key_variable}
        self._place = f"{root.host_port_subcomponent}{' through the proxy' if self._proxy else ''}"
        # Given for each request: aiohttp would show a session's own headers to the proxy.
        self._headers = {"Content-Type": "application/json", **headers}
        if root.user:  # the URL's password takes this header
            self._headers.pop("Authorization", None)
        self._session = aiohttp.ClientSession(
            # The caller limits the calls in flight and their time.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "afteraction"},
        )
        self._urls: dict[str, URL] = {}

    def _url(self, path: str) -> URL:
        if path not in self._urls:
            relative = URL(path)
            self._urls[path] = (self._root / relative.path).with_query({**self._root.query, **relative.query})
        return self._urls[path]

    async def send(self, path: str, body: Mapping[str, Any] | None) -> bytes:
        reply = bytearray()
        try:
            async with self._session.request(
                "GET" if body is None else "POST",
                self._url(path),
                data=None if body is None else encode_json(body),
                headers=self._headers,
                proxy=self._proxy,
                allow_redirects=False,  # a redirect could take the key and the evidence elsewhere
            ) as response:
                async for chunk in response.content.iter_any():
                    reply += chunk
                    if len(reply) > MAX_REPLY_BYTES:
                        raise JudgeError(f"the reply is over {MAX_REPLY_BYTES // 2**20} MiB", kind="parse")
        except (aiohttp.ClientError, OSError) as error:
            raise self._connection_failure(error) from None
        if response.status != 200:
            raise http_failure(response.status, response.headers, bytes(reply), body or {}, self._variables)
        return bytes(reply)

    def _connection_failure(self, error: Exception) -> JudgeError:
        """In our own words, as aiohttp's quote URLs, and with them passwords."""
        match error:
            case aiohttp.ClientConnectorCertificateError():
                problem = f"the certificate of {self._place} is not trusted; SSL_CERT_FILE names a CA bundle"
            case aiohttp.ClientSSLError():
                problem = f"TLS with {self._place} failed; check {self._variables['url']}"
            case aiohttp.InvalidURL():
                problem = f"{self._variables['url']} or the proxy's address is not a valid URL"
            case aiohttp.ClientHttpProxyError(status=status) if status < 500:
                problem = f"the proxy refused to connect to {self._root.host} (HTTP {status})"
            case aiohttp.ClientConnectorError():
                return JudgeError(f"cannot connect to {self._place}", retryable=True)
            case _:
                return JudgeError(f"the connection to {self._place} broke before a whole reply", retryable=True)
        return JudgeError(problem, retryable=False, fatal=True)

    async def close(self) -> None:
        await self._session.close()
