"""One module a suite, each with `run(folder)`, which gets an empty folder to work in."""
