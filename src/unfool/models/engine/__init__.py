"""Running any transformers network fast: batches, number types, drafts and gradients."""
