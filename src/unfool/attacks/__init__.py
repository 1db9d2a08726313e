"""The probe, constraints, searches and recipes."""
