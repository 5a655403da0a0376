"""Menus, HUDs and the mouse pointer."""
