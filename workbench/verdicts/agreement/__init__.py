"""How far apart predictives and posteriors are, and whether ML and Bayes agree."""
