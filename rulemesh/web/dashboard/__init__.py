"""The mediator's dashboard: the federation, its traces, its tasks and its models."""
