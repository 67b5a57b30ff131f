plumb_add_tests(platform plumb)
