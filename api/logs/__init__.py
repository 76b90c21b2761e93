"""Serves a log of any size in bounded memory."""
