"""Pictures for people. They need no display, and leave pyplot's state alone."""

FIGURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pdf", ".svg", ".eps")
