"""What the gate and saved results share: the rules, and the Comparison that both give."""
