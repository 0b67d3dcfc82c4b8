add_executable(pto-fuzz Fuzz.cpp Mutator.cpp)
target_link_libraries(pto-fuzz PRIVATE PTOCompiler PTOSimulator)
