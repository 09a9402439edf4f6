"""What the `hf-headlines` command runs."""
