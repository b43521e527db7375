"""Feeds, faults and mistakes that the tests and the benchmarks share."""
