"""The trainers, the recipes and `add_style`."""
