"""Coders: everything that turns notes into scored codes, behind the one interface in `base`."""
