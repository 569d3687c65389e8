"""Tables, a file per feature. Importing any one registers all, so that foreign keys resolve."""

import pkgutil
from importlib import import_module

for module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")
