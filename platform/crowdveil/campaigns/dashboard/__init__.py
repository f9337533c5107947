"""The publishers' pages."""
