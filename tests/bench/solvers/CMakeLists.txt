file(GLOB schemes CONFIGURE_DEPENDS schemes/*.cpp)
add_library(heddle-solver-schemes STATIC catalogue.cpp values.cpp ${schemes})
heddle_compile_by_folder(heddle-solver-schemes)
target_include_directories(heddle-solver-schemes INTERFACE .)
target_link_libraries(heddle-solver-schemes PUBLIC heddle::heddle fmt::fmt)

find_package(OpenMP COMPONENTS CXX)
file(GLOB loops CONFIGURE_DEPENDS loops/*.cpp)
add_library(heddle-solver-loops STATIC ${loops})
heddle_compile_by_folder(heddle-solver-loops)
target_compile_features(heddle-solver-loops PRIVATE cxx_std_20)
# A square root that may set errno keeps its loop out of the vector units.
target_compile_options(heddle-solver-loops PRIVATE -O3 -march=native -fno-math-errno)
if(OpenMP_CXX_FOUND)
  target_link_libraries(heddle-solver-loops PRIVATE OpenMP::OpenMP_CXX)
else()
  target_compile_options(heddle-solver-loops PRIVATE -Wno-unknown-pragmas)
endif()

add_executable(heddle-solvers main.cpp gradients.cpp measure.cpp ratios.cpp
  ../report.cpp ../timing.cpp)
heddle_compile_by_folder(heddle-solvers)
target_compile_definitions(heddle-solvers PRIVATE BENCH_HAS_OPENMP=$<BOOL:${OpenMP_CXX_FOUND}>)
target_link_libraries(heddle-solvers PRIVATE heddle-solver-schemes heddle-solver-loops CLI11::CLI11)
set_target_properties(heddle-solvers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  set(testing_dir ${PROJECT_SOURCE_DIR}/cmake/testing)
  set(solvers $<TARGET_FILE:heddle-solvers>)
  add_test(NAME solvers.quick COMMAND ${solvers} --size tiny fdtd_bare fdtd_loop fdtd_probes)
  add_test(NAME solvers.all COMMAND ${testing_dir}/if_full.sh ${solvers} --size tiny)
  add_test(NAME solvers.gradient COMMAND ${testing_dir}/if_full.sh ${solvers} gradient --size tiny fdtd_design)
  set_tests_properties(solvers.quick solvers.all solvers.gradient PROPERTIES
    ENVIRONMENT "HEDDLE_VERIFY=1;HEDDLE_CACHE=off" SKIP_RETURN_CODE 77 TIMEOUT 1800)
  # That target is made after this folder.
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies tests heddle-solvers)
endif()
