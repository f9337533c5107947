"""Crowdveil's server: the Django project, its apps and its commands."""
