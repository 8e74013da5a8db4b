# With this folder in the place of ASL's src/acl, ASL's own build makes its library aslacl from Heddle.
find_package(PkgConfig REQUIRED)
pkg_check_modules(heddle REQUIRED heddle-acl)

file(CONFIGURE OUTPUT aslacl.cxx CONTENT "")
add_library(aslacl ${CMAKE_CURRENT_BINARY_DIR}/aslacl.cxx)
# It takes in all of a static Heddle, or each of ASL's libraries would get a part of its own.
target_link_libraries(aslacl
  PRIVATE -Wl,--whole-archive ${pkgcfg_lib_heddle_heddle-acl} ${pkgcfg_lib_heddle_heddle}
          -Wl,--no-whole-archive
  PUBLIC aslcommon ${heddle_LINK_LIBRARIES} ${heddle_LDFLAGS_OTHER})

install_sublib(aslacl "")
install(DIRECTORY ./ DESTINATION ${ASL_INSTALL_INCLUDEDIR}/acl COMPONENT Devel
  PATTERN CMakeLists.txt EXCLUDE)
