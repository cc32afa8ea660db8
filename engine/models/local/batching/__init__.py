"""Continuous batching, in which the prompts about one video share its prefix.

The `scheduler` decides what runs next, and `forward` runs it on the unchanged transformers model.
Only the attention function is replaced: it reads the `kv_cache`, with one of the two methods in
`masked_attention` and `flash_attention`.
"""
