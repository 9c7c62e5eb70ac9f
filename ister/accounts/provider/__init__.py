"""The built-in OpenID provider. Only the web settings can import it."""
