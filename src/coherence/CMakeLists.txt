levee_library(coherence INSTALL
  SOURCES claim.cpp event.cpp fences.cpp history.cpp item.cpp member.cpp outbox.cpp sweeper.cpp
  LINKS levee::local)
