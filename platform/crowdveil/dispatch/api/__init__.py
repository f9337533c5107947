"""The publishers' endpoints that need workers or rounds."""
