"""The index: a cache of where each message lies and what the filter may see of it."""
