"""How long large files take to read, in each format."""

from benchmarks.files.reading import checkins, reading

PARTS = {"reading": reading, "checkins": checkins}
