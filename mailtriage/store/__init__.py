"""What is kept on disk: labels (precious), and the index and the filter (caches)."""
