"""Getting public data and weights onto this machine."""
