"""Who is playing what on which device, and who may see, control and follow it."""
