"""The consensus learner: all sites grow one shared rule set."""
