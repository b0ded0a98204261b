"""What commands' results share: JSON, display, saved folders and CSV files."""
