"""The label store's tables. `docs/your-data.md` describes them."""

FORMAT = 2

MOVES = """
CREATE TABLE moves (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL,
    sweep INTEGER NOT NULL,  -- counts up; 0 for a move by the person
    after_label INTEGER NOT NULL,  -- the last entry in the log that came before the move
    message TEXT NOT NULL,
    junked INTEGER NOT NULL,  -- 0 for a move out of Junk
    stage TEXT NOT NULL,
    source BLOB NOT NULL,
    target BLOB NOT NULL,
    old_file BLOB NOT NULL,
    new_name BLOB NOT NULL
);
CREATE INDEX moves_by_message ON moves (message)"""

SCHEMA = f"""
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
);
{MOVES}"""
