"""The validation lesson: choosing a setting without the test rows."""
