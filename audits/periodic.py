from audits.gap.tuning.adapters import discard_unneeded


def run_due() -> None:
    discard_unneeded()
