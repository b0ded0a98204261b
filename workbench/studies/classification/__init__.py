"""Learning curves: what each method's estimate costs in errors, as the training set grows."""
