from hypothesis import given
from hypothesis import strategies as st

from dashboard.ui.settings import Settings, format_query_value, parse_finite


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_float_survives_query_round_trip(value):
    assert parse_finite(format_query_value(value)) == value


def read_edits(settings):
    settings.start_run()
    settings.read("feature", "a", str)
    return settings.read("edits", "", str, scope=("feature",))


def test_loading_link_keeps_values_of_other_scopes_and_reset_drops_them():
    settings = Settings()
    settings.update(feature="b", edits="moved")
    assert read_edits(settings) == "moved"
    settings.load_link({})
    assert read_edits(settings) == ""
    settings.update(feature="b")
    assert read_edits(settings) == "moved"
    settings.reset({"feature": "b"})
    assert read_edits(settings) == ""


def test_link_value_gets_no_coercion():
    settings = Settings()
    settings.load_link({"count": "2.6"})
    assert settings.read("count", 1, int, lambda text: round(float(text))) == 1
    assert settings.rejected == ["count"]
    settings.update(count=2.6)
    assert settings.read("count", 1, int, lambda text: round(float(text))) == 3
