set(sources claim.cpp event.cpp fences.cpp history.cpp item.cpp member.cpp outbox.cpp sweeper.cpp)
levee_library(coherence SOURCES ${sources} LINKS levee::local INSTALL)
