"""Batched inference, the scheduler, and an adapter for each kind of victim."""
