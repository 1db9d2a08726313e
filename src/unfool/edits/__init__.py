"""Sources of changed text, shared by attacks, randomizers and training."""
