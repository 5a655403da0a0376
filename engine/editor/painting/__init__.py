"""Painting the text art of a `<tiles>` or a `<lay>`. There is no GUI here."""
