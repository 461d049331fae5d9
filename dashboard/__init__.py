"""Draws what `core` computes. `render_lesson` draws a lesson in any Streamlit script."""

lazy from dashboard.embedding import render_lesson

__all__ = ["render_lesson"]
