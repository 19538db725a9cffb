# Two components, and a Debian package of each: the program, and the library.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS perfsift COMPONENT program)
install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC COMPONENT program)
install(DIRECTORY docs TYPE DOC COMPONENT program)

foreach(completion bash:bash-completion/completions/perfsift zsh:zsh/vendor-completions/_perfsift
                   fish:fish/vendor_completions.d/perfsift.fish)
  string(REPLACE ":" ";" completion ${completion})
  list(GET completion 0 shell)
  list(GET completion 1 path)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  set(made ${PROJECT_BINARY_DIR}/completions.${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:perfsift>\" help --format ${shell}
                                OUTPUT_FILE \"${made}\" COMMAND_ERROR_IS_FATAL ANY)" COMPONENT program)
  install(FILES ${made} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name} COMPONENT program)
endforeach()

get_property(libraries GLOBAL PROPERTY PERFSIFT_LIBRARIES)
list(REMOVE_ITEM libraries perfsift_pager)
add_library(library INTERFACE)
target_link_libraries(library INTERFACE ${libraries})
target_compile_features(library INTERFACE cxx_std_20)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/perfsift)
install(TARGETS library ${libraries} EXPORT targets ARCHIVE COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/perfsift)
install(DIRECTORY lib/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/perfsift COMPONENT library
        FILES_MATCHING PATTERN *.h PATTERN pager EXCLUDE)
install(EXPORT targets NAMESPACE perfsift:: DESTINATION ${package_folder} COMPONENT library)
write_basic_package_version_file(perfsift-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES scripts/cmake/perfsift-config.cmake scripts/cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/perfsift-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)

# capstone, libarchive and debuginfod are loaded on demand, so no scan of the program finds them.
file(STRINGS ${capstone_INCLUDE_DIR}/capstone/capstone.h capstone_major REGEX "^#define CS_API_MAJOR ")
string(REGEX MATCH "[0-9]+$" capstone_major "${capstone_major}")
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The perfsift authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME perfsift)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "libarchive13t64 | libarchive13, libcapstone${capstone_major}")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS "linux-perf | linux-tools-generic, libdebuginfod1")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libperfsift-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
file(STRINGS scripts/library-packages library_packages REGEX "^[a-z]")
list(JOIN library_packages ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS)
include(CPack)
