"""Spans and edits, the lexicon, Unicode and spelling repair."""
