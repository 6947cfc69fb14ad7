"""Each command is the function of that name in the module of that name."""
