"""File formats that generators share. They know nothing of the engine."""
