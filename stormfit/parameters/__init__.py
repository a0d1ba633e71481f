"""Which of a model's values a job varies, and over what ranges."""
