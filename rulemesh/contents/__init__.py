"""The closed set of things that a message can say. No type has room for a row."""
