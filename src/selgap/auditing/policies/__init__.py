"""A stored policy, and its decisions on new rows."""
