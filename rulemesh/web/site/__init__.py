"""A site's own page, for its operator."""
