"""Expression matrices and their sample sheets."""
