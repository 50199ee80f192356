"""A live trial of two versions. The way from a call to its verdict:

1. `job` (two functions or commands) or `job_revisions` (two checkouts) prepares what to run, with
   the options of `job_options`.
2. `job_loop` asks for pairs of runs until there is a verdict. `job_pair` tosses the coin for each,
   and `_run.turns` lets its two runs take turns. `outlook` says how long is left.
3. `suite` hands each value's two numbers to that value's own trial.
4. That trial is a `gate.Gate`, which places the `bets` and says when it passes or fails. With k in
   place of a tolerance, it is a `shapes.Value`. docs/regression-proofs.md proves both.
5. `result` makes a Comparison of the verdicts, with the sizes from `interval` and, if there is no
   answer yet, the runs that `forecast` expects.
6. `_shared.change.outcome_of` turns the verdicts into one outcome, and `Comparison.answer` into
   words. The command's exit code for each outcome is in `cli.regression.EXIT_CODES`.
"""
