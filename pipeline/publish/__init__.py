"""The only code that changes the output folders."""
