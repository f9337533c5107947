"""The publishers' REST API."""
