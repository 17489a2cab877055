"""OpenAI's chat completions, as compatible servers speak them."""
