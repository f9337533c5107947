"""Limits on how often one device or address may ask."""
