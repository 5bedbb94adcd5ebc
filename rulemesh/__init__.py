"""One small, readable fuzzy rule classifier from tables that may not be pooled."""
