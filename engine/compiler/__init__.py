"""XML to checked definitions that remember their origins; expressions; the schema."""
