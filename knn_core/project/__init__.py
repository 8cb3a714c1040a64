"""A `Project`: all that a user chose, what follows from it, and the file and the link that hold it."""
