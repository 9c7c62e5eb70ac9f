"""The DLNA media server: shared libraries for TVs and other UPnP players."""
