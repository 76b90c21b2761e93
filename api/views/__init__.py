"""The objects that the API answers with, and how each is made from rows."""
