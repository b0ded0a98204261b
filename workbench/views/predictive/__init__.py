"""What each method predicts: densities, bars, contours or bands."""
