find_package(Boost 1.74 CONFIG REQUIRED)
find_package(OpenSSL 1.1.1 REQUIRED)

levee_library(redis INSTALL
  SOURCES advice.cpp client.cpp cluster.cpp greeting.cpp link.cpp links.cpp loop.cpp router.cpp
          script.cpp sentinel.cpp settings.cpp slots.cpp standalone.cpp stream.cpp tls.cpp
  LINKS levee::local levee::net levee::resp OpenSSL::SSL OpenSSL::Crypto fmt::fmt)
target_link_libraries(levee_redis PRIVATE $<BUILD_INTERFACE:Boost::headers>)
