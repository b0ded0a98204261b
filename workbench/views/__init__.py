"""Figures. A view says what it stores while the model is at hand, and how that is drawn."""
