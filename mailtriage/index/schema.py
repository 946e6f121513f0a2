"""The index's tables."""

from mailtriage.mail.copies import State

SCHEMA = f"""
CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    path BLOB UNIQUE NOT NULL,
    data BLOB NOT NULL,  -- what to read: the path, or an unpacked copy
    kind TEXT NOT NULL,
    stamp TEXT NOT NULL DEFAULT '',  -- size and time at which its copies were last right
    pruned TEXT NOT NULL DEFAULT '',  -- the same, when it was last checked for what is gone
    complete INTEGER NOT NULL DEFAULT 0,
    had_mail INTEGER NOT NULL DEFAULT 0  -- when a whole pass last ended
);
CREATE TABLE messages (
    row INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used again for another message
    id BLOB UNIQUE NOT NULL,
    short_id INTEGER NOT NULL,
    received INTEGER NOT NULL,
    signature INTEGER NOT NULL,
    origin INTEGER NOT NULL  -- a hash of its list or sender, or 0
);
CREATE TABLE digests (
    row INTEGER PRIMARY KEY,
    sender TEXT, subject TEXT, recipients BLOB, body BLOB, head BLOB, shape BLOB
);
CREATE TABLE senders (  -- narrow, as rules and the list of senders read all of it
    row INTEGER PRIMARY KEY,
    address TEXT, list TEXT, fails_dmarc INTEGER,
    tail TEXT,  -- the end of its domain
    offers_unsubscribe INTEGER
);
CREATE TABLE texts (row INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE about (
    name TEXT,
    known_row INTEGER  -- the last row when a whole pass last ended
);
INSERT INTO about VALUES (hex(randomblob(4)), 0);
CREATE TABLE copies (
    folder INTEGER, file BLOB, start INTEGER, length INTEGER, fingerprint INTEGER,
    row INTEGER NOT NULL,  -- 0 for what is no message
    state INTEGER, gmail_labels TEXT,
    delivery INTEGER,
    PRIMARY KEY (folder, file, start)
) WITHOUT ROWID;
CREATE TABLE changes (  -- copies that have come and gone, so that a person's moves show
    message BLOB, folder INTEGER, delivery INTEGER,
    gained INTEGER NOT NULL,  -- below 0 if it left; a file that was only renamed makes 0
    known_row INTEGER NOT NULL,  -- the last known row, if it came to an empty folder; else 0
    PRIMARY KEY (message, folder, delivery)
) WITHOUT ROWID;
CREATE TABLE undone (message BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER note_departure AFTER DELETE ON copies WHEN NOT old.state & {State.DELETED:d} BEGIN
    INSERT INTO changes SELECT id, old.folder, old.delivery, -1, 0 FROM messages WHERE row = old.row
    ON CONFLICT (message, folder, delivery) DO UPDATE SET gained = gained - 1; END;
CREATE TRIGGER note_arrival AFTER INSERT ON copies WHEN NOT new.state & {State.DELETED:d} BEGIN
    INSERT INTO changes
    SELECT id, new.folder, new.delivery, 1,
        known_row * (SELECT NOT had_mail FROM folders WHERE id = new.folder)
    FROM messages, about WHERE row = new.row
    AND (row <= known_row OR EXISTS (SELECT 1 FROM changes WHERE message = messages.id))
    ON CONFLICT (message, folder, delivery) DO UPDATE SET gained = gained + 1; END;
CREATE TABLE losses (  -- messages that have lost a copy, and may have none left
    row INTEGER PRIMARY KEY
);
CREATE TRIGGER note_loss AFTER DELETE ON copies BEGIN
    INSERT OR IGNORE INTO losses VALUES (old.row); END;
CREATE TABLE margins (id INTEGER PRIMARY KEY, revision TEXT, by_row BLOB);
CREATE INDEX copies_by_place ON copies (folder, gmail_labels, state, row);
CREATE INDEX copies_by_row ON copies (row)"""
