"""How rules are found: a mediator's half and a site's half for each learner, without I/O."""
