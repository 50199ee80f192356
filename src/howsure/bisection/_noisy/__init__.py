"""Which build changed a flaky test's failure rate, or a noisy score?"""
