"""What labels lead to: status, export, learn, classify and sweep."""
