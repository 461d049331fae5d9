"""Settings that select the dataset and its train-test split."""

from dataclasses import dataclass, fields
from typing import Any

from core.data.catalog import DataSettings


def extract_settings[Settings](
    settings: Any, settings_class: type[Settings], **changes: Any
) -> Settings:
    """Copy the fields of `settings_class` from `settings`, so others stay out of cache keys."""
    names = (field.name for field in fields(settings_class))  # type: ignore[arg-type]
    shared = {name: getattr(settings, name) for name in names if hasattr(settings, name)}
    return settings_class(**shared | changes)


@dataclass(frozen=True)
class SplitSettings(DataSettings):
    all_rows: bool = False
    test_size: float = 0.25
    split_seed: int = 42

    @property
    def test_share(self) -> float:
        return 0.0 if self.all_rows else self.test_size
