"""The process that stays: it keeps up with the mail, and answers spamc."""
