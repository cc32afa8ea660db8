"""Time `cfgtui run` and `cfgtui judge` on models of 7 billion parameters, with nothing downloaded.

The goals are a run 10 times as fast as one `generate` a question and within twice the arithmetic
limit, a judge as fast as transformers' `generate_batch`, and a GPU that is busy 90% of the time.
With --tiny, the models and the videos are small enough for a CPU.
"""
