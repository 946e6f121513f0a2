"""HTML as a reader sees it. Nothing is fetched."""
