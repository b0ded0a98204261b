"""What a user's function and its PyMC model are made of."""
