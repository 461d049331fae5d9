"""Small tables for tests of uploads, and a session that has one."""

from importlib import import_module
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from page_driver import PageDriver

from dashboard.pages import PAGES
from dashboard.runtime.upload_store import STORE
from dashboard.ui.views import ViewGroup

_rng = np.random.default_rng(0)
NOISE = pd.DataFrame(_rng.normal(size=(80, 2)).round(3), columns=["width", "change"])
TRENDS = NOISE.assign(trend=np.where(NOISE["change"] > 0, "up", "down"))  # `change` is a leak
COINS = NOISE.assign(label=_rng.choice(["heads", "tails"], 80))
NUMBERS = "a,b,c\n" + "".join(f"{n % 7}.5,{n * n % 11}.25,{n * 5 % 13}.75\n" for n in range(40))
ODD_TEXTS = ["![x](x.png)", "<b>x</b>", "%{y}", "$a$", "=1+1", 'a"b']


def encode_table(table):
    return table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table


def open_with_table(table, name="table.csv"):
    """A new session on the Your data page, after it has uploaded a frame, a text or bytes."""
    return PageDriver("/data").upload_table(name, encode_table(table))


def get_link(driver):
    return f"/{driver.name}?{urlencode(driver.query)}"


def get_table_session(driver):
    return driver.app.session_state["fv_table_session"]


def get_notice(driver):
    return driver.app.session_state["fv_session"].table_notice


def set_choices(driver, **values):
    """Change the choices for the session's file, as the controls of the Your data page would."""
    tables = get_table_session(driver)
    table = tables.reference.candidate or tables.table
    tables.get_choices(table.upload.fingerprint).settings.update(**values)
    return driver.update()


def expire_table(driver):
    get_table_session(driver).reference.expiry_time = 0
    STORE.release_expired()


def list_views(lesson):
    views = import_module(PAGES[lesson][1]).VIEWS
    return [
        name
        for key, view in views.items()
        for name in (view.variants if isinstance(view, ViewGroup) else [key])
    ]
