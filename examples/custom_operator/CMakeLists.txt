# One custom operator, in a program that uses the library and in one that uses an export:
#   cmake -B build -DCMAKE_PREFIX_PATH=WHERE_PLUMB_IS && cmake --build build
#   build/with_library gate.tflite && build/as_firmware
cmake_minimum_required(VERSION 3.25)
project(custom_operator LANGUAGES C CXX)

find_package(plumb 0.1 REQUIRED)
add_executable(with_library with_library.c erf.c)
target_link_libraries(with_library PRIVATE plumb::plumb m)

find_program(PLUMB plumb REQUIRED)
set(export ${PROJECT_BINARY_DIR}/gate)
execute_process(COMMAND ${PLUMB} export ${PROJECT_SOURCE_DIR}/gate.tflite --custom Erf
                        --target portable -o ${export} COMMAND_ERROR_IS_FATAL ANY)
add_subdirectory(${export} gate_build)
add_executable(as_firmware as_firmware.c erf.c)
target_include_directories(as_firmware PRIVATE ${export}/src)
target_link_libraries(as_firmware PRIVATE gate m)
