"""One module a rule: read the inputs of a job, call the library, write its outputs."""
