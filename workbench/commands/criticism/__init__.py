"""What ArviZ needs to criticise a fit, and the ranking of several models by LOO."""
