"""From files and formulas to checked arrays."""
