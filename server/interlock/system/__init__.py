"""Files and processes that are safe against a crash: nothing is half written, and nothing is left behind."""
