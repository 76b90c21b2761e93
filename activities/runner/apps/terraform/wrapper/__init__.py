"""Stands in front of every run of `terraform` or `tofu`, those that Terragrunt starts included.

Only here are the real working directory and the whole command line known. It starts once per command,
so it imports nothing but the standard library and, relatively, its own modules.
"""
