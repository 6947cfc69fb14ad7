"""Decides what becomes of one call, as the mode says, and carries it out."""
