"""The language of a study, of a piece of text, and of the pages that raters see."""
