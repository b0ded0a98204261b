"""From a file, or a Python object, to a table of cells."""
