"""Paths, texts and files from the command line."""
