"""Work with models: the kinds of job, planning them, and the process that performs them."""
