"""From settings and sources to a plan: every job, with all that it reads and writes."""
