"""Reading rows and matching labels."""
