from arena.model.params import variant_label as variant_label  # noqa: F401  SHIM
