"""How wide a kernel's memory accesses can be."""

WIDEST = 16  # it takes accesses this wide to keep enough bytes in flight to saturate HBM


def access_width(source: int, target: int) -> int:
    """The largest power of two, up to 16, that divides both addresses."""
    bits = source | target | WIDEST
    return bits & -bits
