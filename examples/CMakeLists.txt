# Also a project of its own, against an installed Levee: cmake -S examples -B build/examples-alone
cmake_minimum_required(VERSION 3.22)
project(levee_examples LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(levee REQUIRED COMPONENTS levee)
  enable_testing()
endif()

function(add_example name library expected_output)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE ${library})
  if(NOT PROJECT_IS_TOP_LEVEL)
    levee_compile_options(example_${name})
  endif()
  add_test(NAME Example.${name} COMMAND example_${name} ${ARGN})
  set_tests_properties(Example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${expected_output}$")
endfunction()

add_example(local_cache levee::local "<h1>home</h1>\n<h1>about</h1>\n2 visits\n")
add_example(own_loader levee::levee "Ada from the source\nAda from memory\nAda King\n1 of 2 exist\n")
add_example(sqlite_table levee::levee "{\"id\":1,\"name\":\"Ada\"}\nno user 2\n" people.db)

add_test(NAME Example.database COMMAND sqlite3 people.db
  "create table if not exists users (id integer primary key, name text)"
  "replace into users values (1, 'Ada')")
set_tests_properties(Example.database PROPERTIES FIXTURES_SETUP people)
set_tests_properties(Example.sqlite_table PROPERTIES FIXTURES_REQUIRED people)
