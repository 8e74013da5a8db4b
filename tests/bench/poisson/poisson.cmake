add_executable(heddle-poisson-bench poisson/main.cpp timing.cpp)
target_include_directories(heddle-poisson-bench PRIVATE .)
target_link_libraries(heddle-poisson-bench PRIVATE heddle::heddle fmt::fmt)
