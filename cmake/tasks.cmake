# plumb_tasks: pictures and arrays in, classes out. It is a library of its own so that only the
# command depends on the picture libraries.

find_package(Threads REQUIRED)
find_path(PLUMB_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)

plumb_tree_sources(sources src/tasks)
add_library(plumb_tasks STATIC ${sources})
plumb_configure(plumb_tasks)
plumb_unite(plumb_tasks)
target_link_libraries(plumb_tasks PUBLIC plumb_tools PRIVATE Threads::Threads)
target_include_directories(plumb_tasks SYSTEM PRIVATE ${PLUMB_STB_INCLUDE_DIR})
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/tasks/pictures/stb_image.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
