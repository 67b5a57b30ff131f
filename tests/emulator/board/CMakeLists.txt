# The tests that run on an emulated core. Configure this folder with a file of cmake/toolchains/.
cmake_minimum_required(VERSION 3.25)
project(plumb_board_tests LANGUAGES CXX)
enable_testing()

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
add_subdirectory(${root} plumb)
add_subdirectory(${root}/src/emulator/boards boards)
add_subdirectory(${root}/examples/bare_metal bare_metal)
# The project's own functions find its sources through this.
set(PROJECT_SOURCE_DIR ${root})

# The board with a heap and printf, which tests may use.
add_library(plumb_hosted_board INTERFACE)
target_sources(plumb_hosted_board INTERFACE hosted.cc $<TARGET_OBJECTS:plumb_board>)
target_link_libraries(plumb_hosted_board INTERFACE plumb_board)
add_subdirectory(${root}/bench/cortex_m bench)

plumb_sources(support tests/conv/support)
add_executable(kernels_test main.cc arithmetic_test.cc conv_test.cc heap_buffer.cc
               products_test.cc ${support} ${root}/tests/conv/harness/kernel_check.cc)
plumb_configure(kernels_test)
target_include_directories(kernels_test PRIVATE ${root}/tests)
target_compile_options(kernels_test PRIVATE -O1)
set_target_properties(kernels_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(kernels_test PRIVATE plumb::conv plumb_hosted_board)
add_test(NAME kernels COMMAND kernels_test)

# The guards of `plumb run` can fail.
add_library(model_runner OBJECT ${root}/src/emulator/boards/model_runner.cc)
plumb_configure(model_runner)
target_link_libraries(model_runner PUBLIC plumb_board)
function(add_faulty_model name fault)
  add_executable(${name} ${ARGN} faulty_model.cc)
  plumb_configure(${name})
  target_compile_definitions(${name} PRIVATE ${fault})
  target_link_libraries(${name} PRIVATE model_runner plumb_board)
endfunction()

add_faulty_model(underrun "WRITES_AT=(-1)")
add_faulty_model(overrun WRITES_AT=kArenaBytes)
add_test(NAME underrun COMMAND underrun)
add_test(NAME overrun COMMAND overrun)
set_tests_properties(underrun overrun PROPERTIES
  PASS_REGULAR_EXPRESSION "wrote outside its arena" RESOURCE_LOCK request)

add_faulty_model(allocation ALLOCATES EXCLUDE_FROM_ALL)
add_test(NAME allocation COMMAND ${CMAKE_COMMAND} --build . --target allocation)
set_tests_properties(allocation PROPERTIES PASS_REGULAR_EXPRESSION "undefined reference to .end")
