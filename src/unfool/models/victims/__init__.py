"""The models under test: one interface, and an adapter for each kind."""
