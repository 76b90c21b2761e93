"""What a project holds: keys, repositories, inventories, variable groups, views, templates, workflows."""
