if(LEVEE_SANITIZE)
  return()  # an app would have to be built with the same ones
endif()

foreach(way installed fetched fetched_bare)
  add_test(NAME Package.${way}
           COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
                   -DWAY=${way} -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
endforeach()
