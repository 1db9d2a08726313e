"""Attack, train, calibrate and save."""
