"""The routes. Each checks access, calls the store and picks a view."""
