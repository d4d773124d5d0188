"""`selgap audit`: from a file of predictions to findings, advice and a policy."""
