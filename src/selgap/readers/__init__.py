"""Users' files to `Predictions`. Every format becomes a `Sheet`, which `reading` interprets."""
