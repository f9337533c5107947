"""The publishers' pages that need workers or rounds."""
