"""The pages for endpoints, and the page that every kind of run has."""
