"""`classify`, and the same classifier as a scikit-learn estimator."""
