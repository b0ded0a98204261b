"""What a command is given: models, data and priors."""
