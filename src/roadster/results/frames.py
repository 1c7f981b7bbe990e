"""Columns as a pandas DataFrame. pandas is optional."""

from collections.abc import Mapping
from typing import Any

from roadster.errors import MissingPackageError


def data_frame(columns: Mapping[str, Any]) -> Any:
    try:
        import pandas
    except ImportError:
        raise MissingPackageError("to_frame needs pandas. Install it with: pip install pandas") from None
    return pandas.DataFrame(dict(columns))
