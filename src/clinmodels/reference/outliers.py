"""Values so wild that they must be mistakes, such as a slipped decimal point.

One of them can bend L and S for everybody, and so hide itself. Suspects are therefore found by
running medians, and then judged by a fit to the other rows.
"""

import numpy as np

from clinmodels.numerics.arrays import Mask, Vector

WILD = 10.0  # the remoteness beyond which a suspect stays out of the fit
_SUSPECT = 6.0  # in robust SDs
_MOST_SHARE = 0.05  # more suspects than this are the shape of the data, and no accidents
_SD_PER_MAD = 1.4826
_LEAST_RUN, _MOST_RUNS = 15, 200


def suspects(response: Vector) -> Mask:
    """The response is in the order of the covariate."""
    place = np.arange(len(response))
    runs = np.array_split(place, np.clip(len(response) // _LEAST_RUN, 1, _MOST_RUNS))
    middles = [run.mean() for run in runs]
    distance = np.abs(response - np.interp(place, middles, [np.median(response[r]) for r in runs]))
    local = np.interp(place, middles, [np.median(distance[run]) for run in runs])
    far = distance > _SUSPECT * _SD_PER_MAD * np.maximum(local, np.median(distance))
    return far & (far.mean() <= _MOST_SHARE)
