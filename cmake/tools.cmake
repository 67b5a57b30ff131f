# plumb_tools: what the command line and the Python package share. It is not installed.

find_package(Threads REQUIRED)

plumb_tree_sources(sources src/firmware src/analysis)
# Not its boards, which are for the emulated cores.
plumb_sources(emulator src/emulator)
list(APPEND sources ${emulator})

# What firmware is made of goes into the program as text. That file compiles in a moment.
file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     include/plumb/*.h src/core/* src/kernels/api/* src/kernels/reference/*
     src/kernels/portable/* src/kernels/cortex_m/*
     src/emulator/boards/*.h src/emulator/boards/*.cc
     src/emulator/boards/*.ld)
list(APPEND embedded src/program/chain.h src/firmware/runtime/steps.h src/emulator/board_protocol.h)
add_custom_command(OUTPUT embedded_sources.cc
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}"
          -DOUTPUT=embedded_sources.cc -P ${CMAKE_CURRENT_LIST_DIR}/embed_sources.cmake
  DEPENDS ${embedded} ${CMAKE_CURRENT_LIST_DIR}/embed_sources.cmake
  VERBATIM)
set_source_files_properties(${PROJECT_BINARY_DIR}/embedded_sources.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

add_library(plumb_tools STATIC EXCLUDE_FROM_ALL ${sources} ${PROJECT_BINARY_DIR}/embedded_sources.cc)
plumb_configure(plumb_tools)
plumb_unite(plumb_tools)
target_link_libraries(plumb_tools PUBLIC plumb PRIVATE Threads::Threads)
