"""Judging a filter: chronological and shuffled cross-validation, and simulation."""
