"""A chatbot behind its own HTTP API: JSON is posted, and JSON comes back."""
