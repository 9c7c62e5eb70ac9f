"""OpenSubsonic at /rest/, for music apps."""
