"""Watching a policy at work: whether the rows have shifted, and whether its promises hold."""
