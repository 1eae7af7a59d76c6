"""Arguments in, rendered results out. Verbs import the statistics only when they run."""
