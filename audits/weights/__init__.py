"""What the audits of open weights share. Nothing here imports torch until a model is loaded."""
