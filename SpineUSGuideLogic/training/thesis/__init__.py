"""Training the methods of Pesteie 2019."""
