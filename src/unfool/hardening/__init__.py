"""Attack, train and save."""
