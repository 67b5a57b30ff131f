plumb_add_tests(program plumb)
