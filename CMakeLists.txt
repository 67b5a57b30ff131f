cmake_minimum_required(VERSION 3.25)
project(plumb VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Exact, fast convolutions and inference for edge models")

# A wheel, which scikit-build-core builds, needs no tests.
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  set(developing ON)
else()
  set(developing OFF)
endif()

# On bare metal there is only the convolution library.
include(CMakeDependentOption)
set(hosted "NOT CMAKE_SYSTEM_NAME STREQUAL Generic")
cmake_dependent_option(PLUMB_BUILD_ENGINE "Build the engine as well as the convolution library" ON
                       "${hosted}" OFF)
cmake_dependent_option(PLUMB_BUILD_TESTS "Build the tests" ${developing} PLUMB_BUILD_ENGINE OFF)
cmake_dependent_option(PLUMB_OPENCL "Build the OpenCL back end, which needs OpenCL's headers" ON
                       PLUMB_BUILD_ENGINE OFF)
option(PLUMB_BUILD_CLI "Build the plumb command" ${PROJECT_IS_TOP_LEVEL})
option(PLUMB_BUILD_PYTHON "Build the Python extension; pip turns this on" OFF)
option(PLUMB_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(PLUMB_BUILD_BENCHMARKS "Build the benchmarks" OFF)
# Large units are quicker from cold, but defeat a compiler cache.
string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_LAUNCHER}" "" uncached)
option(PLUMB_UNITY "Compile the engine and the command in a few large units" ${uncached})
option(PLUMB_UNITY_TESTS "Compile each test suite as one unit" ${PLUMB_UNITY})
option(PLUMB_BUILD_FUZZERS "Build the libFuzzer targets; linking them needs Clang" OFF)
option(PLUMB_WERROR "Treat warnings as errors" OFF)
option(PLUMB_EMULATE_VNNI "For tests: compute VNNI's dot product with older instructions" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The static libraries also go into shared objects.
if(UNIX AND NOT DEFINED CMAKE_POSITION_INDEPENDENT_CODE)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

include(cmake/targets.cmake)
include(cmake/kernels.cmake)
if(PLUMB_BUILD_ENGINE)
  include(cmake/engine.cmake)
  if(PLUMB_OPENCL)
    include(cmake/opencl.cmake)
  endif()
  include(cmake/tools.cmake)
  if(PLUMB_BUILD_CLI)
    include(cmake/cli.cmake)
  endif()
  if(PLUMB_BUILD_PYTHON)
    add_subdirectory(python)
  endif()
endif()
include(cmake/c_api.cmake)
include(cmake/libraries.cmake)

if(PLUMB_INSTALL)
  include(cmake/install.cmake)
endif()

if(PLUMB_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_subdirectory(bench/arm)
endif()

if(PLUMB_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(PLUMB_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
