"""The Python interface. Each command checks its arguments and calls one of these functions."""
