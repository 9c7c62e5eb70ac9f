"""The pages: browsing, playing and reading for everyone, and managing for admins."""
