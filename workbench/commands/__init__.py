"""The public functions, each with its typed result, text and figures."""
