plumb_add_tests(runtime test_support)

# For clang-tidy. tests/package builds and runs it against each installed tree.
add_library(consumer_example OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/consumer/run_model.cc)
plumb_configure(consumer_example)
