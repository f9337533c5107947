"""Workers, offers and rounds: the one bridge from the database to `assignment`."""
