plumb_add_tests(emulator plumb_tools)
