"""How messages and their text are compressed in the home."""

from isal import isal_zlib


def pack(data: bytes) -> bytes:
    """`zlib.decompress` reads it. ISA-L writes that format four times as fast as zlib."""
    return isal_zlib.compress(data, 1)
