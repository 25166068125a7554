"""`doit-assets report`: the last build as data, and as one page."""
