find_package(GTest REQUIRED)

if(PLUMB_UNITY_TESTS)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

# One executable and one CTest test from all the sources of a folder, linked to the given libraries.
function(plumb_add_tests folder)
  plumb_sources(sources tests/${folder})
  add_executable(${folder}_test ${sources})
  plumb_configure(${folder}_test)
  target_include_directories(${folder}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${folder}_test PRIVATE PLUMB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Tests compile several times faster, and spend their time in the library.
  target_compile_options(${folder}_test PRIVATE -O0)
  target_link_libraries(${folder}_test PRIVATE GTest::gmock GTest::gtest_main ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}_test)
endfunction()

# Each folder registers its own tests.
file(GLOB suites CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX /fuzz/CMakeLists.txt$)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
