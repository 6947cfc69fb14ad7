"""The terminal itself: styles, streams, progress and keys."""
