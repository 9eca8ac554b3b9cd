"""The one place that imports asv and asv_runner, neither of which has a public API.

Both are pinned, and tests/asvgate/asv_api checks what this package assumes about them.
"""
