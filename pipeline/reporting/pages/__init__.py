"""The HTML pages: templates, their style and scripts, and what fills them."""
