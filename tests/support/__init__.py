"""This package holds the helpers that the Python tests of more than one folder use."""
