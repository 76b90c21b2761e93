"""Users, their credentials, projects, members and the audit log."""
