"""Arithmetic on pixels, whatever file they came from or go to."""
