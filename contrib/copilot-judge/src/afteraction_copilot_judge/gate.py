"""The runtime's requests pass through here, so that one question is one call and a failure keeps its headers."""

import ssl

import httpx
from afteraction import JudgeError
from afteraction_http_judge.failures import http_failure
from copilot import CopilotRequestContext, CopilotRequestHandler

INFERENCE_ROUTES = ("/chat/completions", "/responses", "/messages")
ADVICE = {"key": "COPILOT_GITHUB_TOKEN", "url": "GH_HOST"}


class Gate(CopilotRequestHandler):
    """Lets each session's first inference through. Left alone, the runtime retries and asks the model to go on."""

    def __init__(self) -> None:
        self.unspent: set[str | None] = set()  # sessions that may still make their call
        self.failures: dict[str | None, JudgeError] = {}  # by session; the catalog has none
        self._http = httpx.AsyncClient(timeout=None, verify=ssl.create_default_context())

    async def send_request(self, request: httpx.Request, ctx: CopilotRequestContext) -> httpx.Response:
        session, inference = ctx.session_id, request.url.path.endswith(INFERENCE_ROUTES)
        if inference:
            if session not in self.unspent:
                return _final_error()
            self.unspent.remove(session)
        try:
            response = await self._http.send(request, stream=True)
            if response.status_code < 400:
                return response
            failure = http_failure(response.status_code, response.headers, await response.aread(), {}, ADVICE)
        except httpx.TransportError:
            failure = JudgeError(f"the connection to {request.url.host} failed", retryable=True)
        if inference or session is None:
            self.failures[session] = failure
        return _final_error()

    async def close(self) -> None:
        await self._http.aclose()


def _final_error() -> httpx.Response:
    """A status that the runtime does not retry."""
    return httpx.Response(400, json={"error": {"message": "Not sent."}})
