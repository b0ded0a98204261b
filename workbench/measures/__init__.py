"""What a study records of each fit. Each measure is one definition."""
