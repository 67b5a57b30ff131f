find_package(Threads REQUIRED)

# Random convolutions and their expected outputs, for any test of any backend.
plumb_sources(sources tests/conv/support)
add_library(conv_test_support STATIC ${sources})
plumb_configure(conv_test_support)
target_include_directories(conv_test_support
  PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(conv_test_support PRIVATE -O1)
target_link_libraries(conv_test_support PUBLIC plumb_conv)

# Runs kernels between guard pages. It needs POSIX.
plumb_sources(sources tests/conv/harness)
add_library(conv_test_harness STATIC ${sources})
plumb_configure(conv_test_harness)
target_compile_options(conv_test_harness PRIVATE -O1)
target_link_libraries(conv_test_harness PUBLIC conv_test_support)

plumb_add_tests(conv conv_test_harness Threads::Threads)

add_executable(convolution_example ${PROJECT_SOURCE_DIR}/examples/convolution/main.cc)
plumb_configure(convolution_example)
target_link_libraries(convolution_example PRIVATE plumb::conv)
add_test(NAME convolution_example COMMAND convolution_example)
set_tests_properties(convolution_example PROPERTIES PASS_REGULAR_EXPRESSION ": 10 11 20 11 30 11\n")
