"""The pages from vignettes to a finished simulation."""
