"""`selgap doctor`: whether a run can succeed, before anything is spent on it."""
