"""How often the fault in a low-code workflow is found, named and mended."""
