"""Running rules in worker processes, which write only to staging and report all that they read."""
