"""Tells people, once, when something is new, worse or mended."""
