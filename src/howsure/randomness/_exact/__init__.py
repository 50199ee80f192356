"""What is a function's exact distribution?"""
