"""Running rules on a Dask cluster. Only `link` and `service` import Dask, and only once a rule is sent."""
