"""The entry that `streamlit run` finds."""

import streamlit as st

from dashboard.server import get_app_options

app = st.App(**get_app_options())
