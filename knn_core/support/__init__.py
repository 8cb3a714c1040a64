"""What every part uses: errors, limits, progress, wording and array types."""
