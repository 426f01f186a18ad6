"""Running the services as local processes, and watching them."""
