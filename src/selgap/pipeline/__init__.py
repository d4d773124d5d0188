"""The second product: what plans, runs and stores the stages, and shows their results."""
