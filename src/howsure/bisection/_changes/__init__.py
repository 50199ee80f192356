"""Where are all the changes? This builds on the plain room and the noisy one."""
