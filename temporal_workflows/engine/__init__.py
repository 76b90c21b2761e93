"""The one Temporal workflow. Everything here is replayed, so it must stay deterministic."""
