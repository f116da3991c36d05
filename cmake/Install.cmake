include(CMakePackageConfigHelpers)

install(TARGETS kernelpad_engine EXPORT Kernelpad FILE_SET HEADERS DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kernelpad)
install(TARGETS kernelpad-cli)
if(KERNELPAD_WINDOW)
    install(TARGETS kernelpad)
endif()
install(DIRECTORY resources/ DESTINATION share/kernelpad PATTERN embedded EXCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Kernelpad)
install(EXPORT Kernelpad NAMESPACE Kernelpad:: FILE KernelpadConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(KernelpadConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/KernelpadConfigVersion.cmake" DESTINATION ${package_folder})
