"""Bytes to text."""

from contextlib import suppress

from resiliparse.parse.encoding import bytes_to_str, detect_encoding, map_encoding_to_html5

DETECTED_BYTES = 8192

# Mail uses these, and the web's table of charset names leaves them out.
MAIL_ONLY = {
    "cp850": "cp850",
    "cp932": "cp932",
    "hz-gb-2312": "hz",
    "ibm850": "cp850",
    "iso-2022-jp-2": "iso2022_jp_2",
    "iso-2022-kr": "iso2022_kr",
    "unicode-1-1-utf-7": "utf-7",
    "utf-7": "utf-7",
    "utf-16": "utf-16",
    "utf-32": "utf-32",
}


def to_text(data: bytes, charset: str = "") -> str:
    """Decode by the declared charset. "us-ascii" is a default, not a declaration."""
    name = charset.lower().removeprefix("us-ascii")
    if name == "iso-2022-jp" and not data.isascii():  # 7 bits by definition, so a default too
        name = ""
    # The library's own fallback would answer one bad byte by reading all as Windows-1252.
    if codec := MAIL_ONLY.get(name) or map_encoding_to_html5(name, False):
        text = bytes_to_str(data, codec, errors="replace", fallback_encodings=("utf-8",))
        # UTF-7 can spell half a surrogate pair, which nothing can encode again.
        return text.encode(errors="replace").decode() if codec == "utf-7" else text
    # UTF-8 comes before the guess, which is often wrong for text as short as a subject.
    if b"\x1b$" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    guess = (detect_encoding(data, DETECTED_BYTES) or "utf-8").replace(
        "utf-8", "cp1252"
    )  # its "don't know"
    return bytes_to_str(data, guess, errors="replace", fallback_encodings=())
