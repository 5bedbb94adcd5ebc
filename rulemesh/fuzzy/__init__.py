"""What a rule is: logics, terms, vocabulary, rules, inference and the formats of a model."""
