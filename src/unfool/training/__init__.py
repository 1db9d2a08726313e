"""The one fine-tuning path."""
