"""Searches, each written for one example. They hold no budget code and give no verdict."""
