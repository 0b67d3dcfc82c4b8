from ptodsl.pto import (
    redux_add,
    redux_max,
    redux_min,
    shuffle_bfly,
    simt_allreduce_max,
    simt_allreduce_min,
    simt_allreduce_sum,
)

__all__ = ["shuffle_bfly", "simt_allreduce_max", "simt_allreduce_min", "simt_allreduce_sum"]

# TileLang patches this and `shuffle_bfly` to make them take signed integers. Ours do, so the patches are not read.
_REDUCER_REDUX = {"sum": redux_add, "max": redux_max, "min": redux_min}
