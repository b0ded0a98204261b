"""One Bayes classifier over any model and any method."""
