"""Turns each input into records and replies. It has no clock and does no I/O, so a recording replays."""
