"""Reading a file that is compressed with gzip, bzip2, xz or zstd."""

import re
import sys
import zlib
from collections.abc import Iterator
from importlib import import_module
from typing import BinaryIO

_MAGIC_BYTES = 10
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9]1AY&SY)|(?P<xz>\xfd7zXZ)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18)"  # pzstd starts with a frame to skip
)
# Each module is imported when first needed: most mail needs none, and a Python may lack one.
_MODULES = {
    "gzip": "gzip",
    "bzip2": "bz2",
    "xz": "lzma",
    "zstd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}
_ERRORS = {"xz": "LZMAError", "zstd": "ZstdError"}


class DamagedError(OSError):
    """The compressed data is cut short or wrong."""


def compression_of(start: bytes) -> str:
    """The method that a file with this start is compressed by, or ""."""
    match = _MAGIC.match(start)
    return (match and match.lastgroup) or ""


def decompressed(file: BinaryIO, block_bytes: int) -> Iterator[bytes]:
    """A compressed file's content, in blocks. Only those that are taken are worked out."""
    file.seek(0)
    method = compression_of(file.read(_MAGIC_BYTES)) or "gzip"
    file.seek(0)
    try:
        module = import_module(_MODULES[method])
    except ImportError:
        raise OSError(0, f"this Python was built without {method}", file.name) from None
    bad_data = getattr(module, _ERRORS[method]) if method in _ERRORS else zlib.error
    try:
        with module.open(file) as plain:
            while block := plain.read(block_bytes):
                yield block
    except (OSError, EOFError, bad_data) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, and not the data's
            raise OSError(error.errno, error.strerror, file.name) from error
        raise DamagedError(0, f"a damaged or unfinished {method} file", file.name) from error
