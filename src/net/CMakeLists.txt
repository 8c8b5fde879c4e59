find_package(OpenSSL 1.1.1 REQUIRED)

levee_library(net INSTALL SOURCES address.cpp cores.cpp tls.cpp url.cpp LINKS OpenSSL::SSL fmt::fmt)
