plumb_add_tests(ops test_support)
