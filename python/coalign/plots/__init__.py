"""Pictures for people. They need no display, and leave pyplot's state alone."""
