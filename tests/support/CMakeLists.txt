# Graphs for tests, ways to run them, and the stored cases.
plumb_sources(sources tests/support)
add_library(test_support STATIC ${sources})
plumb_configure(test_support)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(test_support PRIVATE PLUMB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test_support PRIVATE -O0)
target_link_libraries(test_support PUBLIC plumb GTest::gmock)
