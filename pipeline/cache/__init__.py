"""Rules' results, kept under a hash of all that went into them. docs/cache.md describes it."""
