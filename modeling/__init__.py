"""Configs and `PreTrainedModel` classes. Nothing here knows the trainers or the command line."""
