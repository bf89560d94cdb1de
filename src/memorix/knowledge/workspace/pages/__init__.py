"""The wiki: claims compiled into pages, and the checks and searches over pages."""
