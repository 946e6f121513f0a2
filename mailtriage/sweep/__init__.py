"""Moving spam to Junk, and back. This is the only code that changes a mailbox."""
