"""HLS made on demand, from any position of a file. Only `service` knows Django."""
