"""Networks that attacks and defenses consult: language models, a sentence encoder and rewriters."""
