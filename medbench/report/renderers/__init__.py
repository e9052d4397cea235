"""From blocks to Markdown, HTML, LaTeX and the terminal. Users' text stays text."""
