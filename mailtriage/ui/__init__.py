"""The terminal app. A screen draws state and sends intents."""
