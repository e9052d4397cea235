"""Renderers of blocks as Markdown, HTML, LaTeX, Word and terminal text. Users' text stays text."""
