"""The typed config: where its files lie, how they are read, and what is checked."""
