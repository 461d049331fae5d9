"""Built-in data sets, table reading, preprocessing and train/test splitting."""
