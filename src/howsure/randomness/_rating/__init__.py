"""How often is a test wrong? See "Rating a test" in docs/randomness-methods.md.

`job.rate_tests` puts each test to each `cases.Case`. `rates` works out the rate where it can, and
`trials` simulates it elsewhere. `result` and `curve` say what the rates mean.
"""
