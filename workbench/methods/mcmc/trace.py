"""One fit's draws in ArviZ's layout: as a NetCDF file, or as a DataTree."""

import io
from typing import Any

import numpy as np

from workbench.core.parameters import from_columns

from .sampling import McmcFit


def to_netcdf(fit: McmcFit, index: int) -> bytes:
    """Written without xarray, which is slow to import and takes a cluster-wide lock under Dask."""
    import h5netcdf
    import h5py

    parameters, draws = fit.chains.parameters, fit.chains.draws[index].transpose(1, 2, 0)
    groups = {
        "posterior": from_columns(parameters, draws),
        "sample_stats": fit.sampler_statistics[index],
    }
    labels = {parameter.name: parameter.labels for parameter in parameters if parameter.labels}
    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        for title in filter(groups.get, groups):
            group = file.create_group(title)
            axes = {"chain": np.arange(draws.shape[0]), "draw": np.arange(draws.shape[1])}
            for name in labels.keys() & groups[title].keys():
                axes[f"{name}_label"] = np.array(labels[name], h5py.string_dtype())
            for axis, points in axes.items():
                group.dimensions[axis] = len(points)
                group.create_variable(axis, (axis,), points.dtype, points)
            for name, values in groups[title].items():
                along = ("chain", "draw", f"{name}_label")[: values.ndim]
                if values.dtype == bool:
                    group.create_variable(name, along, data=values.astype("i1")).attrs["dtype"] = (
                        "bool"
                    )
                else:
                    group.create_variable(name, along, data=values)
            if title == "sample_stats":
                group.attrs["scope"] = "the whole stack of fits that were sampled together"
    return buffer.getvalue()


def to_datatree(fit: McmcFit, index: int) -> Any:
    import xarray

    return xarray.load_datatree(to_netcdf(fit, index), engine="h5netcdf")
