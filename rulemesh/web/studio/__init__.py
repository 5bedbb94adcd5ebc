"""The studio: a person builds a classifier by eye, at the site that owns the rows."""
