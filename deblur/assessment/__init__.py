"""Telling whether a picture is blurred, and how: features and a small classifier."""
