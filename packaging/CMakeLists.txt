# What `cmake --install` puts in a prefix, and `cpack` in a .deb. Nothing installed names the prefix.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Gyre)
set(data_folder ${CMAKE_INSTALL_DATADIR}/gyre)

# Dependencies outside the system's folders, as in a conda environment, are found where they were.
set_target_properties(gyre gyre_python gyre_runtime PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

add_library(gyre_headers INTERFACE)
target_include_directories(gyre_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/api/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(gyre_headers INTERFACE cxx_std_20)
set_property(TARGET gyre_headers PROPERTY EXPORT_NAME headers)

install(TARGETS gyre gyre_headers EXPORT GyreExports)
install(TARGETS gyre_runtime LIBRARY NAMELINK_SKIP)
install(TARGETS gyre_python LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
if(TARGET gyre_arrow)
  cmake_path(IS_PREFIX GYRE_ARROW_PREFIX ${PARQUET_LIBRARY} is_in_own_prefix)
  if(GYRE_ARROW_PREFIX AND is_in_own_prefix)
    # That prefix is only a cache, so its libraries come along.
    set_property(TARGET gyre_arrow PROPERTY INSTALL_RPATH $ORIGIN/gyre-arrow-libraries)
    install(TARGETS gyre_arrow RUNTIME_DEPENDENCY_SET of_arrow DESTINATION ${CMAKE_INSTALL_LIBDIR})
    install(RUNTIME_DEPENDENCY_SET of_arrow DESTINATION ${CMAKE_INSTALL_LIBDIR}/gyre-arrow-libraries
            PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util))\\.so")
  else()
    set_property(TARGET gyre_arrow PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS gyre_arrow DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endif()
install(DIRECTORY ../runtime/api/include/ TYPE INCLUDE)
install(DIRECTORY ../queries ../stdlib ../examples DESTINATION ${data_folder}
        REGEX "stdlib/CMakeLists|__pycache__|/examples/.*/build$" EXCLUDE)
install(DIRECTORY ../docs TYPE DOC)
install(FILES ../CHANGELOG.md TYPE DOC)
# A wheel has its own place for the package.
if(NOT SKBUILD)
  install(DIRECTORY ../python/gyre DESTINATION ${GYRE_PYTHON_DIR} PATTERN __pycache__ EXCLUDE)
endif()
install(FILES gyre.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME gyre)

configure_package_config_file(GyreConfig.cmake.in GyreConfig.cmake INSTALL_DESTINATION ${config_folder}
                              PATH_VARS data_folder)
write_basic_package_version_file(GyreConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT GyreExports NAMESPACE Gyre:: DESTINATION ${config_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/GyreConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/GyreConfigVersion.cmake
        DESTINATION ${config_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME gyre)
set(CPACK_PACKAGE_CONTACT "The Gyre project")
set(CPACK_PACKAGE_DESCRIPTION "Compiles Datalog to parallel native code, to run at once or as a shared library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "cpp, mcpp, gcc | c-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin, openssh-client, python3-cryptography, python3-distributed, python3-numpy, python3-tqdm")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, python3-pandas")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/cpack_options.cmake)
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
