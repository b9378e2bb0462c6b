"""Rebuilds the shipped networks. Nothing here is needed to restore an image."""
