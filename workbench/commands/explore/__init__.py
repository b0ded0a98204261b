"""`explore`: a live page on which data and prior can be changed."""
