"""Terminal and HTML reports."""
