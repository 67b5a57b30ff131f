plumb_add_tests(passes test_support)
