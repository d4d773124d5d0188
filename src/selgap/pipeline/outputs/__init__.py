"""A preset's figures, tables and report, from its results."""
