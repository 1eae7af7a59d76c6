"""Reference centiles by the LMS method."""
