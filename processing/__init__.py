"""Text in, tensors out. Nothing here knows a model."""
