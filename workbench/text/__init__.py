"""Plain-text blocks, and their layout in a terminal or a page."""
