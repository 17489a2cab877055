"""The dashboard's pages for audits."""
