# Part of the project in tests/emulator/board.

add_executable(against_cmsis_nn against_cmsis_nn.cc)
plumb_configure(against_cmsis_nn)
target_link_libraries(against_cmsis_nn PRIVATE plumb::conv plumb_hosted_board)
add_test(NAME against_cmsis_nn COMMAND against_cmsis_nn WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
