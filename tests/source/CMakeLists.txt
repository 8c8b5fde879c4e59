levee_test(source
  SOURCES change_test.cpp preparing_test.cpp reading_test.cpp row_json_test.cpp sql_text_test.cpp
          url_test.cpp
  LINKS levee::source
  CONCURRENT)
