"""How good a model is: studies that test it, and the tables, plots and report that show the outcome."""
