"""Each kind of job, as three functions: gather, perform and store."""
