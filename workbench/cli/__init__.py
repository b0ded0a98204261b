"""Arguments in, the Python API called, tables out."""
