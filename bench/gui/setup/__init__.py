"""The page that describes, tests, commissions and calibrates a bench."""
