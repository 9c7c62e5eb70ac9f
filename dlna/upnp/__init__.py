"""The UPnP and DLNA protocols. Knows no model."""
