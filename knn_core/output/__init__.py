"""What can be taken away: figures, the working, the report and scripts."""
