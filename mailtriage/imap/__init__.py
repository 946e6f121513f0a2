"""Sweeping on an IMAP server. Nothing else uses the network."""
