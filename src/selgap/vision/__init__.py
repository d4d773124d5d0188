"""Models, objectives, training and extraction, in torch."""
