"""Files become messages: one reader a format, MIME, readable text, identity, arrival time."""
