"""The detector, the defenses and the folder that stores them."""
