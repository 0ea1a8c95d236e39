"""Labelled windows from a campaign's runs, for a user's own training.

See docs/reference/datasets.md.
"""
