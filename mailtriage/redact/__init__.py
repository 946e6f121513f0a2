"""Replacing personal details in mail that is to be shared."""
