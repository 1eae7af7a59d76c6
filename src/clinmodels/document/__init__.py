"""What a result says about itself, and the renderers that show it."""
