cmake_minimum_required(VERSION 3.22)
project(fetching LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(levee GIT_REPOSITORY ${LEVEE_URL} GIT_TAG main)
FetchContent_MakeAvailable(levee)

add_executable(app ../../../examples/${EXAMPLE}.cpp)
target_link_libraries(app PRIVATE ${LIBRARY})

enable_testing()
add_test(NAME app COMMAND app)
