"""The dashboard of one browser tab."""

from app.page.connection import create_page

__all__ = ["create_page"]
