"""Everything that presents a fit: the page, the server and the command line."""
