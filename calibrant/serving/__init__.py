"""How the web server shares its threads and its time among those who ask."""
