"""Fixes for a protocol: the one gate that every patch passes, the search, and Claude."""
