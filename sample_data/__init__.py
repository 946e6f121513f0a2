"""An invented year of mail, and the generator that writes it."""
