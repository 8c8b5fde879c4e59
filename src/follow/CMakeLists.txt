levee_library(follow
  SOURCES backlog.cpp changes.cpp feed.cpp session.cpp sqlite_feed.cpp stream_feed.cpp tap.cpp
          mysql/binlog.cpp mysql/fields.cpp mysql/gtid.cpp mysql/session.cpp mysql/setup.cpp
          mysql/taps.cpp
          postgres/pgoutput.cpp postgres/session.cpp postgres/setup.cpp
  LINKS levee::local levee::source
  INSTALL)
