if(PLUMB_BUILD_CLI)
  plumb_add_tests(tasks plumb_tasks)
endif()
