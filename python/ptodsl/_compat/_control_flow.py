from ptodsl.pto import for_, if_

__all__ = ["for_", "if_"]
