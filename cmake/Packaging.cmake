# `cmake --install`, the .deb and the relocatable bundle, each a choice among these components:
# program, development, bundled (shared libraries and their licences) and checks (tests, benchmarks).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(private_libraries ${CMAKE_INSTALL_LIBDIR}/nadir)
set(package_files ${CMAKE_INSTALL_LIBDIR}/cmake/nadir)

# Installs programs, and on request the shared libraries that they need apart from glibc's.
function(nadir_install_programs component libraries_component)
  cmake_parse_arguments(PARSE_ARGV 2 given EXCLUDE_FROM_ALL "" TARGETS)
  if(given_EXCLUDE_FROM_ALL)
    set(on_request EXCLUDE_FROM_ALL)
  endif()
  foreach(target IN LISTS given_TARGETS)
    # Left to itself, CMake pads the built RPATH with empty entries, which mean the current folder.
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/../${private_libraries}
                          BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
    # An old-style RPATH also serves the libraries' own dependencies.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endforeach()
  install(TARGETS ${given_TARGETS} RUNTIME_DEPENDENCY_SET ${component}
          RUNTIME COMPONENT ${component} ${on_request})
  install(RUNTIME_DEPENDENCY_SET ${component} PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|dl|m|pthread|rt)\\.so"
          LIBRARY DESTINATION ${private_libraries} COMPONENT ${libraries_component} EXCLUDE_FROM_ALL)
endfunction()

nadir_install_programs(program bundled TARGETS nadir)
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/nadir COMPONENT program)
install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT program OPTIONAL)
install(DIRECTORY docs TYPE DOC COMPONENT program)

file(STRINGS cmake/packages.txt linked_packages REGEX "^linked ")
list(TRANSFORM linked_packages REPLACE "^linked " "")
foreach(package IN LISTS linked_packages ITEMS libstdc++6 libdmlc0)
  file(REAL_PATH /usr/share/doc/${package}/copyright licence)
  install(FILES ${licence} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${package}
          COMPONENT bundled EXCLUDE_FROM_ALL OPTIONAL)
endforeach()

set_target_properties(nadir_library PROPERTIES EXPORT_NAME nadir)
target_compile_features(nadir_library INTERFACE cxx_std_20)
install(TARGETS nadir_library nadir_dependencies EXPORT nadirTargets COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${CMAKE_INSTALL_INCLUDEDIR}/nadir)
install(DIRECTORY host/include/ TYPE INCLUDE COMPONENT development)
install(DIRECTORY host kernels DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nadir COMPONENT development
        FILES_MATCHING PATTERN *.hpp PATTERN cli EXCLUDE PATTERN include EXCLUDE PATTERN entries EXCLUDE)
install(EXPORT nadirTargets NAMESPACE nadir:: DESTINATION ${package_files} COMPONENT development)
write_basic_package_version_file(nadirConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/nadirConfig.cmake ${PROJECT_BINARY_DIR}/nadirConfigVersion.cmake
        DESTINATION ${package_files} COMPONENT development)

# The target writes dist/<name>.tar.xz. Every test program holds the same kernels, and a dictionary
# longer than one program stores them once.
function(nadir_bundle target name)
  set(folder ${PROJECT_BINARY_DIR}/bundle/${name})
  set(commands COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder})
  foreach(component IN LISTS ARGN)
    list(APPEND commands COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --strip
         --prefix ${folder} --component ${component})
  endforeach()
  add_custom_target(${target} ${commands}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${NADIR_DIST}
    COMMAND tar --create --file=${NADIR_DIST}/${name}.tar.xz --owner=0 --group=0
            --directory=${folder}/.. "--use-compress-program=xz --lzma2=preset=2,dict=64MiB" ${name}
    COMMENT "Packing ${NADIR_DIST}/${name}.tar.xz" VERBATIM)
  add_dependencies(${target} nadir)
endfunction()

set(NADIR_DIST ${PROJECT_SOURCE_DIR}/dist)
set(bundle_name nadir-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
nadir_bundle(bundle ${bundle_name} program bundled)

if(NADIR_TESTS AND NADIR_BENCHMARKS)
  get_directory_property(checks DIRECTORY tests BUILDSYSTEM_TARGETS)
  list(FILTER checks INCLUDE REGEX "^test_")
  list(APPEND checks bench_kernels)
  nadir_install_programs(checks checks EXCLUDE_FROM_ALL TARGETS ${checks})
  install(DIRECTORY bench DESTINATION . USE_SOURCE_PERMISSIONS COMPONENT checks EXCLUDE_FROM_ALL
          PATTERN __pycache__ EXCLUDE PATTERN *.cpp EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
  nadir_bundle(bundle_with_tests ${bundle_name}-tests program bundled checks)
  add_dependencies(bundle_with_tests ${checks})
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The nadir project")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} nadir program /)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Fits, forecasts and calibration from tables of visits.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
