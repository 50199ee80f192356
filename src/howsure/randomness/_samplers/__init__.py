"""Did a rewrite keep the distribution? Two samplers compared, and programs as samplers."""
