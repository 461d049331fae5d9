"""Downloads: scripts and notebooks that reproduce a view with scikit-learn, and CSV files."""
