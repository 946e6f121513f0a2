"""Sort a whole mailbox into spam and ham with a couple of hundred keys."""
