"""The import page: a file is stored, checked, shown, and loaded once its sender confirms."""
