"""How groups differ, and which is best."""
