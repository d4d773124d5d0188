"""The typed config and the jobs that a preset means. Imports nothing heavy."""
