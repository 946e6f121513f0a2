"""Reading Mork, the format of Thunderbird's `.msf` files.

A file holds dictionaries of names and values, and tables of rows that refer to them. Later changes
are appended in groups. Anything unexpected is refused, as half an answer would mislead.
"""

import re
from collections.abc import Collection

SIZE_LIMIT = 128 * 1024 * 1024  # the index of some 300,000 messages
ENTRY_LIMIT = 4_000_000  # values and rows, so that tiny ones cannot fill the memory
VALUE_LIMIT = 4096  # bytes kept of one value, which any number of rows may refer to

Key = tuple[bytes, int]  # of a table or a row: its scope, and its number there
Row = dict[bytes, bytes]  # by column

_START = b'// <!-- <mdb:mork:z v="1.4"/> -->'
_HEX = rb"[0-9A-Fa-f]{1,16}+"
_TEXT = rb"(?:[^)\\]++|\\.)*+"
_GAP = rb"(?:\s++|//[^\r\n]*+)*+"
_CELLS = rb"(?:\s*+\(%s\))*+" % _TEXT
_KEY = rb"(?P<number>%s)(?::(?P<scope>\^%s|\w))?" % (_HEX, _HEX)


def _token(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(_GAP + pattern, re.DOTALL)


_END = _token(rb"\Z")
_GROUP = _token(rb"@\$\$\{(%s)\{@" % _HEX)
_GROUP_END = _token(rb"@\$\$\}(%s)\}@" % _HEX)
_DICTIONARY = _token(rb"<\s*+(?P<of_names><\(a=c\)>)?")
_DICTIONARY_END = _token(rb">")
_ENTRY = _token(rb"\((%s)\s*+=(%s)\)" % (_HEX, _TEXT))
_TABLE = _token(rb"\{(?P<anew>-)?%s(?:\s*+\{(?:[^(){}]++|\(%s\))*+\})?" % (_KEY, _TEXT))
_TABLE_END = _token(rb"\}")
_ROW = _token(
    rb"(?P<cut>-\s*+)?(?P<open>\[(?P<anew>-)?)?%s(?(open)(?P<cells>%s)\s*+\])(?:\s*+!%s)?"
    % (_KEY, _CELLS, _HEX)
)
_CELL = re.compile(rb"\s*+\(\^(%s)\s*+(?:\^(%s)|=(%s))\)|(.+)" % (_HEX, _HEX, _TEXT), re.DOTALL)
_ESCAPE = re.compile(rb"\\(?:\r\n?|\n\r?)|\\(.)|\$([0-9A-Fa-f]{2})", re.DOTALL)


class MorkError(Exception):
    """The file is damaged, half written, too large or in another format."""


def read_tables(data: bytes, columns: Collection[bytes]) -> dict[Key, list[Row]]:
    """Each table's rows after the last change, with only those columns."""
    if not data.startswith(_START) or len(data) > SIZE_LIMIT:
        raise MorkError
    return _Reader(data, columns).read()


class _Reader:
    def __init__(self, data: bytes, columns: Collection[bytes]) -> None:
        self._data, self._columns = data, columns
        self._at = self._entries = 0
        self._names: dict[bytes, bytes] = {}
        self._values: dict[bytes, bytes] = {}
        self._rows: dict[Key, Row] = {}
        self._tables: dict[Key, set[Key]] = {}

    def read(self) -> dict[Key, list[Row]]:
        try:
            while not self._take(_END):
                if group := self._take(_GROUP):
                    self._read_group(group[1])
                else:
                    self._read_item()
        except KeyError:  # it refers to what no dictionary has
            raise MorkError from None
        return {key: [self._rows[row] for row in rows] for key, rows in self._tables.items()}

    def _read_group(self, number: bytes) -> None:
        while not (end := self._take(_GROUP_END)):
            self._read_item()
        if end[1] != number:
            raise MorkError

    def _read_item(self) -> None:
        if start := self._take(_DICTIONARY):
            dictionary = self._names if start["of_names"] else self._values
            while entry := self._take(_ENTRY):
                dictionary[entry[1]] = _unescaped(entry[2])
            self._expect(_DICTIONARY_END)
        elif start := self._take(_TABLE):
            self._read_table(start)
        else:
            self._keep_row(self._expect(_ROW), b"")

    def _read_table(self, start: re.Match[bytes]) -> None:
        scope, number = self._key(start, b"")
        rows = self._tables.setdefault((scope, number), set())
        if start["anew"]:
            rows.clear()
        while row := self._take(_ROW):
            key = self._keep_row(row, scope)
            if row["cut"]:
                rows.discard(key)
            else:
                rows.add(key)
        self._expect(_TABLE_END)

    def _keep_row(self, found: re.Match[bytes], scope: bytes) -> Key:
        key = self._key(found, scope)
        row = self._rows.setdefault(key, {})
        if found["anew"]:
            row.clear()
        for cell in _CELL.finditer(found["cells"] or b""):
            name, reference, text, garbage = cell.groups()
            if garbage:
                raise MorkError
            if (column := self._names[name]) in self._columns:
                row[column] = self._values[reference] if reference else _unescaped(text)
        return key

    def _key(self, found: re.Match[bytes], usual_scope: bytes) -> Key:
        scope = found["scope"]
        if scope and scope.startswith(b"^"):
            scope = self._names[scope[1:]]
        return scope or usual_scope, int(found["number"], 16)

    def _take(self, token: re.Pattern[bytes]) -> re.Match[bytes] | None:
        if found := token.match(self._data, self._at):
            self._at = found.end()
            self._entries += 1
            if self._entries > ENTRY_LIMIT:
                raise MorkError
        return found

    def _expect(self, token: re.Pattern[bytes]) -> re.Match[bytes]:
        if found := self._take(token):
            return found
        raise MorkError


def _unescaped(text: bytes) -> bytes:
    text = text[:VALUE_LIMIT]
    if b"\\" not in text and b"$" not in text:
        return text
    return _ESCAPE.sub(lambda found: found[1] or bytes.fromhex((found[2] or b"").decode()), text)
