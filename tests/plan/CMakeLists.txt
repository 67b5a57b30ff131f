plumb_add_tests(plan test_support)
