"""Advice on what the suites have found. It knows them only as a `Suite`."""
