"""Rules about code, and the one function that judges a change by them."""
