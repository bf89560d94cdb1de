"""The dashboard: a web page on loopback that shows one project's memory, and corrects it."""
