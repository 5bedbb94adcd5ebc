"""A model for use elsewhere: as rule text that reads back, SQL, Python or Markdown."""
