find_package(rapidcheck REQUIRED)

plumb_add_tests(kernels test_support conv_test_harness rapidcheck)
