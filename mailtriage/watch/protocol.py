"""spamd's protocol, as SpamAssassin's file `spamd/PROTOCOL` gives it."""

import re
import socket
import time
import zlib
from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from mailtriage.mail.message import SIZE_LIMIT

HEAD_LIMIT = 8192  # bytes
PATIENCE = 10.0  # seconds for a whole request to arrive, and as long for the answer to be taken

_FIRST_LINE = re.compile(r"([A-Z_]+) SPAMC/1\.\d+")
WITHOUT_MESSAGE = ("PING", "SKIP")


class Code(IntEnum):
    """From sysexits.h."""

    EX_OK = 0
    EX_DATAERR = 65
    EX_TEMPFAIL = 75
    EX_PROTOCOL = 76
    EX_TIMEOUT = 79


class RefusedError(Exception):
    """Its reason never quotes the request."""

    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class Request(NamedTuple):
    command: str
    headers: Mapping[str, str]  # in lower case
    raw: bytes


def read_request(connection: socket.socket) -> Request:
    deadline, data = time.monotonic() + PATIENCE, bytearray()

    def receive() -> None:
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        try:
            more = connection.recv(256 * 1024)
        except TimeoutError:
            raise RefusedError(Code.EX_TIMEOUT, f"it took over {PATIENCE:.0f} seconds") from None
        if not more:
            raise RefusedError(Code.EX_PROTOCOL, "it was cut short")
        data.extend(more)

    while (end := data.find(b"\r\n\r\n", 0, HEAD_LIMIT)) < 0:
        if len(data) >= HEAD_LIMIT:
            raise RefusedError(Code.EX_PROTOCOL, "its headers are too long")
        receive()
    command, headers = _parse_head(data[:end].decode("latin-1"))
    if command in WITHOUT_MESSAGE:
        return Request(command, headers, b"")
    start = end + 4
    stop = start + _length(headers)
    while len(data) < stop:
        receive()
    raw = bytes(memoryview(data)[start:stop])
    return Request(command, headers, _unpacked(raw) if "compress" in headers else raw)


def answer(*headers: str, body: bytes | None = None) -> bytes:
    lengths = [] if body is None else [f"Content-length: {len(body)}"]
    lines = ["SPAMD/1.1 0 EX_OK", *lengths, *headers, "", ""]
    return "\r\n".join(lines).encode() + (body or b"")


def refusal(code: Code) -> bytes:
    return f"SPAMD/1.1 {code.value} {code.name}\r\n".encode()


def _parse_head(head: str) -> tuple[str, dict[str, str]]:
    first, *lines = head.split("\r\n")
    match = _FIRST_LINE.fullmatch(first)
    if not match or not all(":" in line for line in lines):
        raise RefusedError(Code.EX_PROTOCOL, "it is not in spamd's protocol")
    pairs = (line.lower().split(":", 1) for line in lines)
    return match[1], {name: value.strip() for name, value in pairs}


def _length(headers: Mapping[str, str]) -> int:
    stated = headers.get("content-length", "")
    if not re.fullmatch("[0-9]{1,18}", stated):
        raise RefusedError(Code.EX_PROTOCOL, "it gives no length")
    if int(stated) > SIZE_LIMIT:
        raise RefusedError(Code.EX_DATAERR, f"its message is over {SIZE_LIMIT >> 20} MB")
    return int(stated)


def _unpacked(packed: bytes) -> bytes:
    unpacker = zlib.decompressobj()
    try:
        raw = unpacker.decompress(packed, SIZE_LIMIT)
    except zlib.error:
        raw = b""
    if not unpacker.eof:
        raise RefusedError(Code.EX_DATAERR, f"it does not unpack to {SIZE_LIMIT >> 20} MB or less")
    return raw
