# A script: writes OUTPUT, the names and texts of FILES as C++ initializers.

foreach(path ${FILES})
  file(READ ${path} content)
  cmake_path(GET path FILENAME name)
  string(APPEND text "{\"opencl/cl/${name}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${text}")
