"""Read users' files, and keep work that can be resumed."""
