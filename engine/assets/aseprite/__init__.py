"""Reads Aseprite's own files. The format is in docs/ase-file-specs.md of Aseprite's repository."""
