"""Opening the runs of earlier releases. Their files are never changed."""
