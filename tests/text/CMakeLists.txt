plumb_add_tests(text plumb)
