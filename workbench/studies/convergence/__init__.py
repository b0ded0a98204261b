"""ML, exact Bayes and MCMC on growing samples."""
