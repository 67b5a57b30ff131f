plumb_add_tests(firmware plumb_tools test_support)

get_target_property(kernels_are_one_object plumb_conv UNITY_BUILD)
if(NOT kernels_are_one_object AND NOT CMAKE_CROSSCOMPILING)
  target_compile_definitions(firmware_test PRIVATE
    PLUMB_KERNEL_OBJECTS="${PROJECT_BINARY_DIR}/CMakeFiles/plumb_conv.dir")
endif()
