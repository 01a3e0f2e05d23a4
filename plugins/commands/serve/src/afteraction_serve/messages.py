"""JSON-RPC 2.0 messages."""

import re
from enum import IntEnum
from typing import Any, TypeVar

from afteraction.decoding import InvalidJson, Json, WrongShape, decode_json, encode_json
from attrs import frozen
from msgspec import UNSET, Raw, Struct

T = TypeVar("T")
Id = str | int | float | None


class Code(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    CANCELLED = -32800
    UNAUTHORIZED = -32002
    TOO_LARGE = -32010
    BUSY = -32011
    STALLED = -32012


class RpcError(Exception):
    """What a client is told in place of a result. `id` is its request's, where that is known."""

    def __init__(self, code: Code, message: str, id: Id = None) -> None:
        super().__init__(message)
        self.code, self.id = code, id

    def encode(self) -> bytes:
        return encode_json({"jsonrpc": "2.0", "id": self.id, "error": {"code": self.code, "message": str(self)}})


class _Envelope(Struct):
    # Any, so that a fault in one field does not cost the error its id.
    jsonrpc: Any = None
    id: Any = UNSET
    method: Any = None
    params: Raw = Raw(b"{}")


@frozen
class Call:
    """A request, or a notification, which gets no reply."""

    method: str
    id: Id
    is_notification: bool
    size: int
    _params: Raw

    def params(self, shape: type[T]) -> T:
        try:
            return decode_json(b"{}" if self._params == Raw(b"null") else self._params, shape)
        except WrongShape as error:
            raise self.error(Code.INVALID_PARAMS, f"params{error.path}: {error.problem}") from None
        except InvalidJson as error:
            raise self.error(Code.PARSE_ERROR, f"params: {error}") from None

    def reply(self, result: Any) -> bytes:
        return encode_json({"jsonrpc": "2.0", "id": self.id, "result": result})

    def error(self, code: Code, message: str) -> RpcError:
        return RpcError(code, message, self.id)


def parse_call(body: Json) -> Call:
    """Read the envelope. The parameters stay undecoded."""
    try:
        envelope = decode_json(body, _Envelope)
    except InvalidJson as error:
        raise RpcError(Code.PARSE_ERROR, str(error)) from None
    except WrongShape as error:
        problem = f"a message must be one request, not a batch: {error}" if "array" in error.problem else str(error)
        raise RpcError(Code.INVALID_REQUEST, problem, id_at_start(body)) from None
    id = None if envelope.id is UNSET else envelope.id
    if isinstance(id, bool | list | dict):
        raise RpcError(Code.INVALID_REQUEST, "id: expected a string or a number")
    if envelope.jsonrpc != "2.0":
        raise RpcError(Code.INVALID_REQUEST, 'jsonrpc: expected "2.0"', id)
    if not isinstance(envelope.method, str):
        raise RpcError(Code.INVALID_REQUEST, "method: expected a string", id)
    return Call(envelope.method, id, envelope.id is UNSET, len(body), envelope.params)


# A client waits for ever unless an error carries its request's id. In a body that is never decoded, the id is looked
# for among the plain members that come before or after `params`.
EDGE_BYTES = 1024
_VALUE = rb'\s*:\s*(?P<value>"(?:[^"\\]|\\.)*+"|-?\d++)\s*'
_OTHER_MEMBER = rb'\s*"\w+"\s*:\s*"[^"\\]*+"\s*'
_ID_AT_START = re.compile(rb'\s*\{(?:%s,)*?\s*"id"%s,' % (_OTHER_MEMBER, _VALUE))
_ID_AT_END = re.compile(rb',\s*"id"%s(?:,%s)*\}\s*\Z' % (_VALUE, _OTHER_MEMBER))


def id_at_start(body: Json | bytearray) -> Id:
    return _id(_ID_AT_START.match(memoryview(body)[:EDGE_BYTES].tobytes()))


def id_at_end(body: bytes | bytearray) -> Id:
    return _id(_ID_AT_END.search(bytes(body[-EDGE_BYTES:])))


def _id(match: re.Match[bytes] | None) -> Id:
    try:
        return decode_json(match["value"]) if match else None
    except (InvalidJson, WrongShape):
        return None
