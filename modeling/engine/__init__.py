"""The fast path: merged 8-bit weights and a cut-down output layer. Only writing uses it."""
