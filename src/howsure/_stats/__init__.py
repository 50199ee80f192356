"""Pure maths that knows no product: tails, bets, ranks and posteriors."""
