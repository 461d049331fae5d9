"""The cache, the queues in which fits take turns, and what else all sessions share."""
