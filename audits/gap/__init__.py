"""Does a model behave well only when it believes that the grader wants it? After arXiv 2607.18966."""
