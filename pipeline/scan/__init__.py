"""What is on disk: names, keys, globs and content hashes."""
