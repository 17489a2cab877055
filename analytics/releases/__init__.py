"""Release checks: is a candidate worse than its baseline, on the vignettes that both have met?"""
