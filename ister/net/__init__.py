"""The one outbound client with its address rules, and the one byte sender."""
