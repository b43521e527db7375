"""Lays files in tables, and holds each to its own header, quotes, counts and amounts."""
