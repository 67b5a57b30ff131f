"""Makes the stored test cases, with TensorFlow Lite's results."""
