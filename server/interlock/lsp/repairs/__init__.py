"""Verified fixes in the editor: from the search, and from Claude."""
