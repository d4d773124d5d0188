"""Where datasets come from, and how they become arrays."""
