"""The board as a web service: its routes, its worker, and the client that submits to it."""
