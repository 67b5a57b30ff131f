# They need a device, and a driver's own leaks and threads would only distract the sanitizers.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if(NOT PLUMB_OPENCL OR CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS_${build_type} MATCHES "-fsanitize")
  return()
endif()

plumb_add_tests(opencl plumb_tools plumb_opencl_headers conv_test_support test_support)

# The example links the library, as a caller with its own context does.
find_package(OpenCL REQUIRED)
add_executable(opencl_example ${PROJECT_SOURCE_DIR}/examples/opencl/main.cc)
plumb_configure(opencl_example)
target_link_libraries(opencl_example PRIVATE plumb OpenCL::OpenCL)
add_test(NAME opencl_example COMMAND opencl_example)
set_tests_properties(opencl_example PROPERTIES PASS_REGULAR_EXPRESSION "corner 4, edge 6, middle 9\n")

set_tests_properties(opencl opencl_example PROPERTIES
  ENVIRONMENT "XDG_CACHE_HOME=/dev/null;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl")
