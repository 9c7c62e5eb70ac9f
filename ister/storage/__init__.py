"""Local folders, S3, FTP, the web and peer nodes behind one interface. Knows no model."""
