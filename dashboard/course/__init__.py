"""The course: one question at a time, each on a lesson."""
