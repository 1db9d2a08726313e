"""Audits, result files, measures and statistics."""
