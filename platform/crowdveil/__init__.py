"""Crowdveil's server: the Django project, its apps and its commands."""

__version__ = "0.2.0.dev0"
