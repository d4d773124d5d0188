"""Which column of a `Sheet` is what."""
