# The sources are compiled again here, with safeguards that can be taken out.
get_target_property(sources levee_coherence SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/coherence/)
levee_test(coherence OPTIMIZED SOURCES ${sources} format_test.cpp simulation_test.cpp LINKS levee::local)
target_compile_definitions(coherence_test PRIVATE LEVEE_SIMULATION)
