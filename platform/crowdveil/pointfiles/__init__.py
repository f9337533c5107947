"""Reads users' files, for the commands and the dashboard alike. Needs no Django.

`formats` turns bytes into a table of text, `records` reads a table's columns as numbers and times,
and `tasks`, `scenario` and `checkins` say what each kind of file holds.
"""
