"""Live polls: a class answers the course's questions, and is then scored as an ensemble."""
