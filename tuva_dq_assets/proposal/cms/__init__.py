"""Turns CMS's public layouts into entries; see docs/cms.md."""
