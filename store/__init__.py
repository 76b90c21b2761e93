"""SQL tables, migrations and every state transition."""
