"""Each module is a verb, run by the function of its name. A package is a group of verbs."""
