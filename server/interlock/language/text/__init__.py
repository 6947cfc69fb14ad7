"""Views of the files that survive half-typed text, where the parsers give up on a process or a whole file."""
