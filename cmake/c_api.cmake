# plumb.h. Each half of it goes into the library that it fronts.

set(folder ${PROJECT_SOURCE_DIR}/src/c_api)
target_sources(plumb_conv PRIVATE ${folder}/boundary.cc ${folder}/conv.cc)
set_source_files_properties(${folder}/boundary.cc PROPERTIES
  COMPILE_DEFINITIONS PLUMB_VERSION="${PROJECT_VERSION}")
if(PLUMB_BUILD_ENGINE)
  target_sources(plumb PRIVATE ${folder}/custom_operator.cc ${folder}/model.cc
                 ${folder}/model_options.cc)
endif()

# What a C compiler would not link by itself.
set(PLUMB_CXX_RUNTIME ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER PLUMB_CXX_RUNTIME INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
foreach(library ${PLUMB_CXX_RUNTIME})
  target_link_libraries(plumb_conv INTERFACE $<INSTALL_INTERFACE:$<$<LINK_LANGUAGE:C>:${library}>>)
endforeach()
