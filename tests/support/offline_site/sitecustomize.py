"""Loaded by test servers: replaces Streamlit's address lookups, which contact external hosts."""

from streamlit import net_util


def report_lookup():
    print("ADDRESS LOOKUP", flush=True)


net_util.get_external_ip = net_util.get_internal_ip = report_lookup
