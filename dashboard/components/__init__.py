"""The two browser components: a slider that reports drags, and charts that redraw in place."""
