"""The label store's tables. `docs/your-data.md` describes them."""

from mailtriage.mail.identity import ID_VERSION

FORMAT = 2

_FORMAT_1 = """
CREATE TABLE log (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    step INTEGER NOT NULL,  -- shared by all that one key or import decided; undone together
    time INTEGER NOT NULL,  -- nanoseconds since 1970
    message TEXT NOT NULL,
    label TEXT,  -- spam or ham; null for a skip or an undo
    pick TEXT NOT NULL,
    margin REAL,  -- what the filter thought before it knew
    weight REAL,  -- of a random check
    estimate REAL  -- how many messages were then thought wrong
);
CREATE INDEX log_by_message ON log (message);
CREATE TABLE copies (
    message TEXT PRIMARY KEY,
    received INTEGER,
    folder TEXT NOT NULL,
    packed BLOB NOT NULL  -- the message's bytes, in zlib format
)"""

ADDED_IN_FORMAT_2 = """
CREATE TABLE large_copies (  -- `copies` holds only the start of these, and a file holds the whole
    message TEXT PRIMARY KEY
) WITHOUT ROWID;
CREATE TABLE origins (  -- the folders in which a message lay when it was labelled
    message TEXT,
    path BLOB,
    PRIMARY KEY (message, path)
) WITHOUT ROWID;
CREATE TABLE moves (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL,
    sweep INTEGER NOT NULL,  -- counts up; 0 for a move by the person
    after_label INTEGER NOT NULL,  -- the last entry in the log that came before the move
    message TEXT NOT NULL,
    junked INTEGER NOT NULL,  -- 1 for a move into Junk, 0 out of it, 2 among other folders
    stage TEXT NOT NULL,
    account TEXT NOT NULL DEFAULT '',  -- of a move on a server; empty for one on this machine
    source BLOB NOT NULL,
    target BLOB NOT NULL,
    old_file BLOB NOT NULL,
    new_name BLOB NOT NULL
);
CREATE INDEX moves_by_message ON moves (message);
CREATE TABLE rules (  -- a log like the labels', whose steps count among theirs
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    step INTEGER NOT NULL,
    time INTEGER NOT NULL,
    sender TEXT NOT NULL,  -- an address, a domain, or list:ID
    action TEXT NOT NULL,  -- spam, ham, file, remove or undo
    folder TEXT  -- to file it in
);
CREATE TABLE about (
    id_version INTEGER NOT NULL  -- of the way in which the messages' ids were made
);
ALTER TABLE log ADD COLUMN id_version INTEGER;
CREATE TRIGGER refuse_old_ids BEFORE INSERT ON log  -- from an app that was open during an upgrade
WHEN new.id_version IS NOT (SELECT id_version FROM about)
BEGIN SELECT raise(ABORT, 'mailtriage has been upgraded, so start it again'); END"""

SCHEMA = f"{_FORMAT_1};\n{ADDED_IN_FORMAT_2};\nINSERT INTO about VALUES ({ID_VERSION})"
