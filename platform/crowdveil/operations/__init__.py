"""What an operator needs: probes, metrics, and backups."""
