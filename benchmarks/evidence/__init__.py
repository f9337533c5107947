"""How often the photo check is wrong, and how long it takes in a large campaign."""
