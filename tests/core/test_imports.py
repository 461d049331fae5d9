import subprocess
import sys


def test_core_imports_no_dashboard_library():
    code = (
        "import core, pkgutil, sys\n"
        "for module in pkgutil.walk_packages(core.__path__, 'core.'): __import__(module.name)\n"
        "print({'streamlit', 'plotly', 'dashboard'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
