cmake_minimum_required(VERSION 3.25)
project(plumb_bare_metal LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(../.. plumb)
  add_subdirectory(../../src/emulator/boards boards)
  enable_testing()
endif()

add_executable(bare_metal main.cc)
target_compile_options(bare_metal PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(bare_metal PRIVATE plumb::conv plumb_board)
add_test(NAME bare_metal COMMAND bare_metal)
