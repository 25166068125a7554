"""What is on disk: names, globs, the tree of files with their hashes, and the records' format."""
