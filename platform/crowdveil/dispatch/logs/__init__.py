"""Learning from logs, on the server: trials, the export, and studies that run in the background."""
