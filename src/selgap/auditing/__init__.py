"""The first product: from a file of predictions to findings, advice and a policy."""
