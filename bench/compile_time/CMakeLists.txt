add_executable(plumb_compile_time main.cc ${PROJECT_SOURCE_DIR}/tests/support/graph_builder.cc)
plumb_configure(plumb_compile_time)
target_include_directories(plumb_compile_time PRIVATE ${PROJECT_SOURCE_DIR}/tests)
# The timed code is all in the library.
target_compile_options(plumb_compile_time PRIVATE -O0)
target_link_libraries(plumb_compile_time PRIVATE plumb)
